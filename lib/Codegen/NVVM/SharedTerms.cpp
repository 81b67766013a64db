#include "SharedTerms.h"

using namespace mlir;

namespace halfulp::nvvm {

SharedTerms::SharedTerms(Device &device, Value memory, Type element,
                         int64_t width)
    : device(&device), memory(memory), element(element),
      perAccess(kVectorBytes / getByteWidth(element)),
      accesses(llvm::divideCeilSigned(width, perAccess)) {}

SharedTerms SharedTerms::from(Integer first) const {
  SharedTerms rest = *this;
  rest.memory = device->builder.advance(memory, element, first);
  return rest;
}

Integer SharedTerms::swizzle(Integer index) const {
  return index ^ (index / kBankChunks & (accesses - 1) * perAccess);
}

Value SharedTerms::load(Integer index, int64_t width) const {
  Values scalars;
  for (int64_t first = 0; first < width; first += perAccess)
    scalars.append(device->unpack(device->builder.load(
        element, memory, swizzle(index + first), std::min(width, perAccess))));
  return device->pack(scalars);
}

void SharedTerms::store(Value lanes, Integer index) const {
  Values scalars = device->unpack(lanes);
  for (int64_t first = 0; first < std::ssize(scalars); first += perAccess)
    device->builder.store(
        device->pack(ArrayRef(scalars).drop_front(first).take_front(perAccess)),
        memory, swizzle(index + first));
}

} // namespace halfulp::nvvm
