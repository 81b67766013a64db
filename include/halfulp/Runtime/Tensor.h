// Element types, shapes, and a tensor that owns its memory.

#ifndef HALFULP_RUNTIME_TENSOR_H
#define HALFULP_RUNTIME_TENSOR_H

#include "halfulp/Runtime/Error.h"

#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace halfulp::runtime {

using Sizes = std::span<const int64_t>;

inline constexpr int kElementTypeCount = HalfulpF8E8M0FNU + 1;

size_t getElementBytes(HalfulpElementType type);

/// The type's name in MLIR.
std::string_view getElementTypeName(HalfulpElementType type);

/// The type as MLIR writes it: `tensor<2x?xf32>`.
std::string formatTensorType(HalfulpElementType type, Sizes sizes);

/// The bytes of a dense tensor; nothing if a size is negative or they overflow.
std::optional<size_t> getDenseBytes(HalfulpElementType type, Sizes sizes);

inline Sizes getSizes(const HalfulpTensor &tensor) {
  return {tensor.sizes, tensor.rank};
}

/// A dense row-major tensor in host memory.
class Tensor {
public:
  /// The elements are not initialized.
  static Result<Tensor> allocate(HalfulpElementType type, Sizes sizes);

  /// A dense copy of `source`, which may have any strides and alignment.
  static Result<Tensor> copy(const HalfulpTensor &source);

  HalfulpElementType getElementType() const { return type; }
  Sizes getSizes() const { return sizes; }
  std::span<char> getBytes() const { return {data.get(), bytes}; }

  template <typename T>
  std::span<T> getElements() const {
    return {reinterpret_cast<T *>(data.get()), bytes / sizeof(T)};
  }

  /// Valid for as long as this tensor, also after it has moved.
  HalfulpTensor getView() const {
    return {data.get(), type, sizes.size(), sizes.data(), nullptr};
  }

private:
  struct Free {
    void operator()(char *memory) const { std::free(memory); }
  };

  HalfulpElementType type = HalfulpF32;
  std::vector<int64_t> sizes;
  std::unique_ptr<char, Free> data;
  size_t bytes = 0;
};

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_TENSOR_H
