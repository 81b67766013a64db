// Turns the tensors of a convolution into matrices, and back.

#ifndef HALFULP_LIB_CONVERSION_CONVOLUTIONLAYOUT_H
#define HALFULP_LIB_CONVERSION_CONVOLUTIONLAYOUT_H

#include "Convolution.h"

namespace halfulp::conversion {

/// The windows along one dimension of a padded image. Tap `k` of window `o` is
/// at `first + o * stride + k * dilation`.
struct Sweep {
  Extent first, windows, taps;
  int64_t stride, dilation;
};

/// Makes tensors that have a dimension for the groups. That is the first, which
/// a contraction takes for its batch. In a depthwise convolution it is the
/// last, since nothing else is long enough for vectors to run along.
///
/// The shapes and the dimensions that these functions name leave it out.
class ConvolutionLayout {
public:
  /// For a product of `lhs` and `rhs`.
  ConvolutionLayout(const Convolution &convolution, mlir::Value lhs,
                    mlir::Value rhs);

  /// The channels and the filters of a group.
  Extent getChannels() const { return convolution.weight[1]; }
  Extent getFilters() const { return filters; }
  /// Whether factors are packed from any layout, as on the CPU. A weight and
  /// its gradient then keep their filters outermost, so that each is passed
  /// over once.
  bool keepsFiltersFirst() const {
    return convolution.chip == Chip::Cpu && !isDepthwise;
  }
  /// `channels` and the zeros that fill their last block.
  Extent padToBlock(Extent channels) const;

  Shape shapeOf(mlir::Value tensor) const;
  /// `entries` with `group` in its place among them.
  template <typename List>
  List withGroup(List entries, typename List::value_type group) const {
    entries.insert(isDepthwise ? entries.end() : entries.begin(), group);
    return entries;
  }
  /// The group of `point`, and its other coordinates.
  std::pair<Scalar, llvm::SmallVector<Scalar>>
  getCoordinates(Point &point) const;

  /// Takes the groups out of dimension `grouped` of `tensor`, where each has
  /// `length`, and transposes the dimensions to `order`.
  mlir::Value split(mlir::Value tensor, int64_t grouped, Extent length,
                    const Dimensions &order) const;
  /// The inverse of `split`.
  mlir::Value join(mlir::Value tensor, int64_t grouped,
                   const Dimensions &order) const;
  /// `[batch, groups * channels, i...]` as `[batch, i..., channels]`, and back.
  mlir::Value toChannelsLast(mlir::Value image, Extent channels) const;
  mlir::Value toChannelsFirst(mlir::Value image) const;

  /// Pads an image with zeros: its spatial dimensions as given, and its
  /// channels to the block.
  mlir::Value padImage(mlir::Value image, const Shape &before,
                       const Shape &after) const;
  /// Pads `dimension` to the block.
  mlir::Value padChannels(mlir::Value tensor, int64_t dimension) const;
  /// Keeps the first `channels` of `dimension`.
  mlir::Value cropChannels(mlir::Value tensor, int64_t dimension,
                           Extent channels) const;

  /// The matrix `[(batch o...), (k... channels)]` of a padded image's windows.
  /// With `likeWeight` its columns are `(channels k...)`.
  mlir::Value unfold(mlir::Value image, llvm::ArrayRef<Sweep> sweeps,
                     bool likeWeight = false) const;
  /// The matrix whose rows are the first `rowRank` dimensions of `tensor`.
  mlir::Value toMatrix(mlir::Value tensor, size_t rowRank) const;
  mlir::Value transposeMatrix(mlir::Value matrix) const;
  /// `lhs ⊙ rhs`, as a tensor of `[rows..., columns...]`.
  mlir::Value multiply(mlir::Value lhs, mlir::Value rhs, ContractionRole role,
                       const Shape &rows, const Shape &columns) const;

private:
  /// The dimension that the groups have among `rank` others.
  int64_t getGroupDimension(size_t rank) const {
    return isDepthwise ? rank : 0;
  }
  mlir::Value pad(mlir::Value tensor, const Shape &before, Shape after,
                  int64_t channels) const;
  mlir::Value crop(mlir::Value tensor, const Shape &offsets,
                   const Shape &sizes) const;
  Dimensions getPermutation(int64_t grouped, Dimensions order) const;

  const Convolution &convolution;
  TensorBuilder &builder;
  Extent filters;
  bool isDepthwise;
  int64_t block;
};

/// The lists one after another.
template <typename List>
List concatenate(std::initializer_list<List> lists) {
  List all;
  for (const List &list : lists)
    llvm::append_range(all, list);
  return all;
}

/// The spatial sizes of an image or a weight.
inline Shape getSpatialSizes(llvm::ArrayRef<Extent> shape) {
  return Shape(shape.drop_front(2));
}

/// Whether each of `extents` is known to be `constant`.
inline bool areAll(llvm::ArrayRef<Extent> extents, int64_t constant) {
  return llvm::all_of(extents,
                      [&](Extent extent) { return extent.isSameAs(constant); });
}

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_CONVOLUTIONLAYOUT_H
