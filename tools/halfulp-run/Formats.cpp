#include "Formats.h"

#include <algorithm>
#include <numeric>

using namespace llvm;

namespace halfulp::tools {

const ElementTypeNames &getElementTypeNames(HalfulpElementType type) {
  static_assert(std::size(kElementTypeNames) == runtime::kElementTypeCount);
  return *std::ranges::find(kElementTypeNames, type, &ElementTypeNames::type);
}

std::optional<HalfulpElementType>
findElementType(StringLiteral ElementTypeNames::*format, StringRef name) {
  for (const ElementTypeNames &names : kElementTypeNames)
    if (names.*format == name)
      return names.type;
  return std::nullopt;
}

Result<runtime::Tensor> StoredTensor::load() const {
  if (!type)
    return makeFormatError("holds elements of the type '" + typeName +
                           "', which Halfulp does not have; convert them");
  std::optional<size_t> needed = runtime::getDenseBytes(*type, sizes);
  if (!needed)
    return makeFormatError("has sizes that are negative or too large");
  if (*needed != bytes.size())
    return makeFormatError("has " + Twine(bytes.size()) + " bytes for a " +
                           runtime::formatTensorType(*type, sizes) +
                           ", which takes " + Twine(*needed) +
                           "; it is cut short or damaged");

  std::vector<int64_t> columnStrides(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), columnStrides.begin(),
                      int64_t{1}, std::multiplies());
  Result<runtime::Tensor> tensor = runtime::Tensor::copy(
      {bytes.bytes_begin(), *type, sizes.size(), sizes.data(),
       isColumnMajor ? columnStrides.data() : nullptr});
  if (!tensor)
    return Error{HalfulpErrorOutOfMemory, "does not fit in memory"};

  std::span<char> data = tensor->getBytes();
  size_t width = runtime::getElementBytes(*type);
  for (size_t offset = 0; isBigEndian && offset < data.size(); offset += width)
    std::ranges::reverse(data.subspan(offset, width));
  if (*type == HalfulpBool)
    for (char &byte : data)
      byte = byte != 0;
  return tensor;
}

} // namespace halfulp::tools
