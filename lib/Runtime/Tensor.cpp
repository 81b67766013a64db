#include "halfulp/Runtime/Tensor.h"

#include "Copy.h"
#include "Memory.h"
#include "Threads.h"

#include <algorithm>
#include <array>

namespace halfulp::runtime {

namespace {
struct ElementTypeInfo {
  std::string_view name;
  size_t bytes;
};
} // namespace

/// In the order of `HalfulpElementType`.
static constexpr std::array<ElementTypeInfo, kElementTypeCount> kElementTypes{{
    {"i1", 1},
    {"ui8", 1},
    {"i8", 1},
    {"i16", 2},
    {"i32", 4},
    {"i64", 8},
    {"f8E4M3FN", 1},
    {"f8E5M2", 1},
    {"bf16", 2},
    {"f16", 2},
    {"f32", 4},
    {"f64", 8},
    {"f8E8M0FNU", 1},
}};

size_t getElementBytes(HalfulpElementType type) {
  return kElementTypes[type].bytes;
}

std::string_view getElementTypeName(HalfulpElementType type) {
  return kElementTypes[type].name;
}

std::string formatTensorType(HalfulpElementType type, Sizes sizes) {
  std::string text = "tensor<";
  for (int64_t size : sizes)
    text += (size == HALFULP_DYNAMIC_SIZE ? "?" : std::to_string(size)) + "x";
  return text.append(getElementTypeName(type)) + ">";
}

std::optional<size_t> getDenseBytes(HalfulpElementType type, Sizes sizes) {
  // Empty tensors are bounded too, since kernels multiply sizes for strides.
  int64_t bytes = getElementBytes(type);
  for (int64_t size : sizes)
    if (size < 0 ||
        __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      return std::nullopt;
  return std::ranges::count(sizes, 0) ? 0 : bytes;
}

Result<Tensor> Tensor::allocate(HalfulpElementType type, Sizes sizes) {
  constexpr size_t kCacheLine = 64;
  Tensor tensor;
  std::optional<size_t> bytes = getDenseBytes(type, sizes);
  if (bytes)
    tensor.data.reset(static_cast<char *>(
        std::aligned_alloc(kCacheLine, roundUp(*bytes + 1, kCacheLine))));
  if (!tensor.data)
    return Error{HalfulpErrorOutOfMemory,
                 "out of memory for a " + formatTensorType(type, sizes)};
  tensor.type = type;
  tensor.sizes.assign(sizes.begin(), sizes.end());
  tensor.bytes = *bytes;
  return tensor;
}

Result<Tensor> Tensor::copy(const HalfulpTensor &source) {
  Result<Tensor> tensor =
      allocate(source.elementType, runtime::getSizes(source));
  Team team(getDefaultThreads());
  if (tensor)
    copyToDense(source, tensor->data.get(), team);
  return tensor;
}

} // namespace halfulp::runtime
