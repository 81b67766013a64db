#include "PaddedTile.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kBankBytes = 4;

PaddedTile::PaddedTile(Device &device, Type element, int64_t lines)
    : device(device), element(element),
      spacing(std::max<int64_t>(kBankBytes / getByteWidth(element), 1)),
      memory(device.allocateShared(element, lines * kAcross * spacing)) {}

Value PaddedTile::getAddress(Integer line, Integer place) const {
  return device.builder.advance(memory, element,
                                (line * kAcross + place) * spacing);
}

Value PaddedTile::load(Integer line, Integer place, int64_t width,
                       Step step) const {
  KernelBuilder &builder = device.builder;
  Value first = getAddress(line, place);
  Values scalars;
  for (int64_t lane : llvm::seq(width))
    scalars.push_back(
        builder.toBits(builder.load(element, first, lane * step * spacing)));
  return builder.fromBits(device.pack(scalars), element);
}

void PaddedTile::store(Value lanes, Integer line, Integer place,
                       Step step) const {
  KernelBuilder &builder = device.builder;
  Value first = getAddress(line, place);
  Values scalars = device.unpack(builder.toBits(lanes));
  for (int64_t lane : llvm::seq<int64_t>(scalars.size()))
    builder.store(scalars[lane], first, lane * step * spacing);
}

} // namespace halfulp::nvvm
