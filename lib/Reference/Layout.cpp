#include "Layout.h"

#include "halfulp/Support/ByteWidth.h"

#include <cstring>

using namespace mlir;

namespace halfulp::reference {

int64_t countElements(Sizes sizes) {
  return llvm::product_of(sizes, int64_t{1});
}

static SmallVector<int64_t> getStrides(Sizes sizes) {
  SmallVector<int64_t> strides;
  for (size_t dimension = 0; dimension < sizes.size(); ++dimension)
    strides.push_back(countElements(sizes.drop_front(dimension + 1)));
  return strides;
}

static Offsets stridedOffsets(Sizes sizes, ArrayRef<int64_t> strides,
                              int64_t first = 0) {
  if (countElements(sizes) == 0)
    return {};
  Offsets offsets = {first};
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    Offsets finer;
    finer.reserve(offsets.size() * size);
    for (int64_t offset : offsets)
      for (int64_t i = 0; i < size; ++i)
        finer.push_back(offset + i * stride);
    offsets = std::move(finer);
  }
  return offsets;
}

Offsets broadcastOffsets(Sizes from, Sizes to) {
  SmallVector<int64_t> strides(to.size() - from.size(), 0);
  for (auto [size, stride] : llvm::zip_equal(from, getStrides(from)))
    strides.push_back(size == 1 ? 0 : stride);
  return stridedOffsets(to, strides);
}

Offsets transposeOffsets(Sizes sizes, ArrayRef<int64_t> permutation) {
  SmallVector<int64_t> strides = getStrides(sizes), viewSizes, viewStrides;
  for (int64_t dimension : permutation) {
    viewSizes.push_back(sizes[dimension]);
    viewStrides.push_back(strides[dimension]);
  }
  return stridedOffsets(viewSizes, viewStrides);
}

Offsets sliceOffsets(Sizes sizes, int64_t dimension, int64_t first,
                     int64_t count, int64_t step) {
  SmallVector<int64_t> strides = getStrides(sizes), viewSizes(sizes);
  int64_t stride = strides[dimension];
  viewSizes[dimension] = count;
  // A step that is never taken may be too large to multiply.
  strides[dimension] = count > 1 ? stride * step : 0;
  return stridedOffsets(viewSizes, strides, count > 0 ? first * stride : 0);
}

void gather(const Tensor &from, const Offsets &offsets, Tensor &to) {
  int64_t width = getByteWidth(from.elementType);
  for (auto [i, offset] : llvm::enumerate(offsets))
    std::memcpy(&to.bytes[i * width], &from.bytes[offset * width], width);
}

void scatter(const Tensor &from, const Offsets &offsets, Tensor &to) {
  int64_t width = getByteWidth(from.elementType);
  for (auto [i, offset] : llvm::enumerate(offsets))
    std::memcpy(&to.bytes[offset * width], &from.bytes[i * width], width);
}

Lines::Lines(Sizes sizes, ArrayRef<int64_t> dimensions) {
  SmallVector<int64_t> permutation;
  for (int64_t dimension : llvm::seq<int64_t>(sizes.size())) {
    if (llvm::is_contained(dimensions, dimension)) {
      lineLength *= sizes[dimension];
    } else {
      lineCount *= sizes[dimension];
      permutation.push_back(dimension);
    }
  }
  llvm::append_range(permutation, dimensions);
  offsets = transposeOffsets(sizes, permutation);
}

Lines Lines::ofCopies(Sizes from, Sizes to) {
  int64_t missing = std::ssize(to) - std::ssize(from);
  SmallVector<int64_t> repeated;
  for (int64_t dimension : llvm::seq<int64_t>(to.size()))
    if (dimension < missing || from[dimension - missing] == 1)
      repeated.push_back(dimension);
  return {to, repeated};
}

} // namespace halfulp::reference
