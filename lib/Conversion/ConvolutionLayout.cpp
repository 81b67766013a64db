#include "ConvolutionLayout.h"

#include "Size.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace halfulp::conversion {

// `TensorBuilder::reshape` has to guess which dimensions belong together, and
// among dynamic ones it merges them all. These two are told, by `ranks`.

static SmallVector<ReassociationIndices> associate(ArrayRef<int64_t> ranks) {
  SmallVector<ReassociationIndices> groups;
  int64_t first = 0;
  for (int64_t rank : ranks) {
    groups.emplace_back(getDimensions(first, first + rank));
    first += rank;
  }
  return groups;
}

static Value collapse(TensorBuilder &builder, Value tensor,
                      ArrayRef<int64_t> ranks) {
  Shape from = builder.shapeOf(tensor), to;
  SmallVector<ReassociationIndices> groups = associate(ranks);
  for (const ReassociationIndices &group : groups)
    to.push_back(builder.product(ArrayRef(from).slice(group[0], group.size())));
  return builder.withShape(
      tensor::CollapseShapeOp::create(builder, tensor, groups), to);
}

static Value expand(TensorBuilder &builder, Value tensor,
                    ArrayRef<int64_t> ranks, ArrayRef<Extent> shape) {
  SmallVector<ReassociationIndices> groups = associate(ranks);
  RankedTensorType type = getTensorType(shape, getElementTypeOrSelf(tensor));
  tensor = builder.castTo(
      tensor, tensor::CollapseShapeOp::inferCollapsedType(type, groups));
  return builder.withShape(
      tensor::ExpandShapeOp::create(builder, type, tensor, groups,
                                    getMixedSizes(builder, shape)),
      shape);
}

/// A tensor of `shape` whose elements are those of `source` at `subscripts`.
static Value view(TensorBuilder &builder, Value source, ArrayRef<Extent> shape,
                  ArrayRef<AffineExpr> subscripts) {
  Value init = builder.empty(shape, getElementTypeOrSelf(source));
  AffineMap maps[] = {
      AffineMap::get(shape.size(), 0, subscripts, builder.getContext()),
      builder.getMultiDimIdentityMap(shape.size())};
  SmallVector<utils::IteratorType> iterators(shape.size(),
                                             utils::IteratorType::parallel);
  auto generic = linalg::GenericOp::create(
      builder, init.getType(), source, init, maps, iterators,
      [](OpBuilder &body, Location location, ValueRange elements) {
        linalg::YieldOp::create(body, location, elements.front());
      });
  return builder.withShape(generic.getResult(0), shape);
}

ConvolutionLayout::ConvolutionLayout(const Convolution &convolution, Value lhs,
                                     Value rhs)
    : convolution(convolution), builder(convolution.builder),
      filters(Size(builder, convolution.weight[0]) / convolution.groups),
      isDepthwise(getChannels().isSameAs(1) &&
                  !convolution.groups.isSameAs(1)) {
  unsigned bits = std::min(getElementTypeOrSelf(lhs).getIntOrFloatBitWidth(),
                           getElementTypeOrSelf(rhs).getIntOrFloatBitWidth());
  block = isDepthwise ? 1 : getChannelBlock(convolution.chip, bits / 8);
}

Extent ConvolutionLayout::padToBlock(Extent channels) const {
  return Size(builder, channels).divideUp(block) * block;
}

Shape ConvolutionLayout::shapeOf(Value tensor) const {
  Shape shape = builder.shapeOf(tensor);
  return dropDimensions(shape, getGroupDimension(shape.size() - 1));
}

std::pair<Scalar, SmallVector<Scalar>>
ConvolutionLayout::getCoordinates(Point &point) const {
  SmallVector<Scalar> others = point.coordinates();
  Scalar *place = others.begin() + getGroupDimension(others.size() - 1);
  Scalar group = *place;
  others.erase(place);
  return {group, others};
}

Dimensions ConvolutionLayout::getPermutation(int64_t grouped,
                                             Dimensions order) const {
  for (int64_t &dimension : order)
    dimension += dimension >= grouped ? 1 : 0;
  return withGroup(order, grouped);
}

Value ConvolutionLayout::split(Value tensor, int64_t grouped, Extent length,
                               const Dimensions &order) const {
  Shape shape = builder.shapeOf(tensor);
  Dimensions ranks(order.size(), 1);
  ranks[grouped] = 2;
  shape[grouped] = length;
  shape.insert(shape.begin() + grouped, convolution.groups);
  return builder.transpose(expand(builder, tensor, ranks, shape),
                           getPermutation(grouped, order));
}

Value ConvolutionLayout::join(Value tensor, int64_t grouped,
                              const Dimensions &order) const {
  Dimensions ranks(order.size(), 1);
  ranks[grouped] = 2;
  tensor = builder.transpose(
      tensor, invertPermutationVector(getPermutation(grouped, order)));
  return collapse(builder, tensor, ranks);
}

static Dimensions getChannelsLast(int64_t rank) {
  return concatenate<Dimensions>({{0}, getDimensions(2, rank), {1}});
}

Value ConvolutionLayout::toChannelsLast(Value image, Extent channels) const {
  return split(image, 1, channels, getChannelsLast(convolution.input.size()));
}

Value ConvolutionLayout::toChannelsFirst(Value image) const {
  return join(image, 1, getChannelsLast(convolution.input.size()));
}

Value ConvolutionLayout::pad(Value tensor, const Shape &before, Shape after,
                             int64_t channels) const {
  Shape shape = shapeOf(tensor);
  for (auto [extent, low, high] : llvm::zip_equal(shape, before, after))
    extent = Size(builder, low) + high + extent;
  // Left as a product, a dynamic size shows a back end that it is aligned.
  Size filled(builder, padToBlock(shape[channels]));
  after[channels] = filled - std::exchange(shape[channels], filled);
  if (areAll(before, 0) && areAll(after, 0))
    return tensor;
  Scalar zero = makeConstant(builder, getElementTypeOrSelf(tensor), 0);
  Value padded = tensor::PadOp::create(
      builder, Type(), tensor, getMixedSizes(builder, withGroup(before, 0)),
      getMixedSizes(builder, withGroup(after, 0)), zero.getValue());
  return builder.withShape(padded, withGroup(shape, convolution.groups));
}

Value ConvolutionLayout::padImage(Value image, const Shape &before,
                                  const Shape &after) const {
  return pad(image, concatenate<Shape>({{0}, before, {0}}),
             concatenate<Shape>({{0}, after, {0}}), before.size() + 1);
}

Value ConvolutionLayout::padChannels(Value tensor, int64_t dimension) const {
  Shape none(shapeOf(tensor).size(), 0);
  return pad(tensor, none, none, dimension);
}

Value ConvolutionLayout::crop(Value tensor, const Shape &offsets,
                              const Shape &sizes) const {
  if (isSameShape(sizes, shapeOf(tensor)))
    return tensor;
  Shape shape = withGroup(sizes, convolution.groups);
  Value slice = tensor::ExtractSliceOp::create(
      builder, tensor, getMixedSizes(builder, withGroup(offsets, 0)),
      getMixedSizes(builder, shape),
      getMixedSizes(builder, Shape(shape.size(), 1)));
  return builder.withShape(slice, shape);
}

Value ConvolutionLayout::cropChannels(Value tensor, int64_t dimension,
                                      Extent channels) const {
  Shape sizes = shapeOf(tensor);
  sizes[dimension] = channels;
  return crop(tensor, Shape(sizes.size(), 0), sizes);
}

Value ConvolutionLayout::unfold(Value image, ArrayRef<Sweep> sweeps,
                                bool likeWeight) const {
  size_t rank = sweeps.size();
  Shape sizes = shapeOf(image), offsets(rank + 2, 0), windows, taps;
  for (const Sweep &sweep : sweeps) {
    windows.push_back(sweep.windows);
    taps.push_back(sweep.taps);
  }
  if (areAll(taps, 1) && isSameShape(windows, ArrayRef(sizes).slice(1, rank)))
    return toMatrix(image, rank + 1);

  size_t firstTap = 1 + rank + likeWeight;
  size_t channel = likeWeight ? 1 + rank : firstTap + rank;
  Shape shape = concatenate<Shape>({{sizes.front()}, windows, taps});
  shape.insert(shape.begin() + channel, sizes.back());
  auto loop = [&](size_t dimension) {
    return builder.getAffineDimExpr(isDepthwise ? dimension : dimension + 1);
  };
  SmallVector<AffineExpr> subscripts = {loop(0)};
  for (auto [axis, sweep] : llvm::enumerate(sweeps)) {
    AffineExpr position =
        loop(1 + axis) * sweep.stride + loop(firstTap + axis) * sweep.dilation;
    if (sweep.first.isConstant()) {
      position = position + sweep.first.getConstant();
    } else {
      offsets[1 + axis] = sweep.first;
      sizes[1 + axis] = Size(builder, sizes[1 + axis]) - sweep.first;
    }
    subscripts.push_back(position);
  }
  subscripts.push_back(loop(channel));
  AffineExpr group = builder.getAffineDimExpr(getGroupDimension(shape.size()));
  return toMatrix(view(builder, crop(image, offsets, sizes),
                       withGroup(shape, convolution.groups),
                       withGroup(subscripts, group)),
                  rank + 1);
}

Value ConvolutionLayout::toMatrix(Value tensor, size_t rowRank) const {
  Dimensions ranks = {static_cast<int64_t>(rowRank),
                      static_cast<int64_t>(shapeOf(tensor).size() - rowRank)};
  return collapse(builder, tensor, withGroup(ranks, 1));
}

Value ConvolutionLayout::transposeMatrix(Value matrix) const {
  return isDepthwise ? builder.transpose(matrix, {1, 0, 2})
                     : builder.transposeMatrices(matrix);
}

Value ConvolutionLayout::multiply(Value lhs, Value rhs, ContractionRole role,
                                  const Shape &rows,
                                  const Shape &columns) const {
  int64_t segment = getSegmentLength(convolution.chip, role);
  Value product;
  if (isDepthwise) {
    Shape a = shapeOf(lhs);
    Shape terms = {a[1], a[0], shapeOf(rhs)[1], convolution.groups};
    AffineExpr term, row, column, group;
    bindDims(builder.getContext(), term, row, column, group);
    lhs = view(builder, lhs, terms, {row, term, group});
    rhs = view(builder, rhs, terms, {term, column, group});
    product = builder.dot(lhs, rhs, convolution.working, segment);
  } else {
    product = builder.contract(lhs, rhs, convolution.working, segment);
  }
  Dimensions ranks = {static_cast<int64_t>(rows.size()),
                      static_cast<int64_t>(columns.size())};
  return expand(builder, product, withGroup(ranks, 1),
                withGroup(concatenate({rows, columns}), convolution.groups));
}

} // namespace halfulp::conversion
