#include "halfulp/Dialect/Train/Pool.h"

#include "Checks.h"
#include "Gradients.h"
#include "Windows.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Pool.cpp.inc"

void TrainDialect::registerPoolOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Pool.cpp.inc"
      >();
}

/// The shape of `input`, whose last `rank` dimensions are to be pooled.
static FailureOr<Shape> getPooledInput(ShapeContext &shapes, Value input,
                                       int64_t rank) {
  Shape shape = shapes.shapeOf(input);
  if (rank < 1 || rank > 3 || rank > static_cast<int64_t>(shape.size()))
    return shapes.reject("pools 1 to 3 dimensions that its input has, but is "
                         "given " +
                         Twine(rank) + " for rank " + Twine(shape.size()));
  for (Extent size : ArrayRef(shape).take_back(rank))
    shapes.requireAtMost(1, size, "pooled sizes that are not 0");
  return shape;
}

template <typename Op>
static FailureOr<Shape> getWindowedShape(Op op, ShapeContext &shapes,
                                         ArrayRef<int64_t> dilations) {
  size_t rank = op.getWindow().size();
  FailureOr<Shape> shape = getPooledInput(shapes, op.getInput(), rank);
  if (failed(shape) ||
      failed(checkAxes(shapes, op.getWindow(), rank, 1, "window sizes")) ||
      failed(checkAxes(shapes, op.getStrides(), rank, 1, "strides")) ||
      failed(checkAxes(shapes, op.getPadding(), rank, 0, "padding")) ||
      failed(checkAxes(shapes, dilations, rank, 1, "dilations")) ||
      failed(shapes.requireCountable(Shape(op.getWindow()))))
    return failure();
  for (auto [size, taps, stride, padding, dilation] :
       llvm::zip_equal(MutableArrayRef(*shape).take_back(rank), op.getWindow(),
                       op.getStrides(), op.getPadding(), dilations)) {
    int64_t span = getSpan(shapes, taps, dilation).getConstant();
    shapes.requireAtMost(padding, span / 2, "padding of at most half a window");
    int64_t after =
        op.getCeilMode() ? std::min(padding + stride, span) - 1 : padding;
    size = countWindows(shapes, size, padding + after, span, stride);
  }
  return shape;
}

template <typename Op>
static FailureOr<Shape> getAverageShape(Op op, ShapeContext &shapes) {
  if (op.getDivisor() == 0U)
    return shapes.reject("needs a divisor that is not 0");
  return getWindowedShape(op, shapes,
                          SmallVector<int64_t>(op.getWindow().size(), 1));
}

static FailureOr<Shape> getAdaptiveShape(ShapeContext &shapes, Value input,
                                         ArrayRef<Extent> sizes) {
  FailureOr<Shape> shape = getPooledInput(shapes, input, sizes.size());
  if (failed(shape))
    return failure();
  for (auto [size, pooled] : llvm::zip_equal(
           MutableArrayRef(*shape).take_back(sizes.size()), sizes)) {
    shapes.requireAtMost(0, pooled, "sizes that are not negative");
    shapes.multiply(size, pooled); // It must not overflow.
    size = pooled;
  }
  return shape;
}

template <typename Op>
static FailureOr<Shape> getAdaptiveShape(Op op, ShapeContext &shapes) {
  return getAdaptiveShape(shapes, op.getInput(),
                          shapes.mix(op.getSizes(), op.getDynamicSizes()));
}

template <typename Op>
static FailureOr<Shape> getAdaptiveGradientShape(Op op, ShapeContext &shapes) {
  Shape gradient = shapes.shapeOf(op.getGradient());
  if (failed(getPooledInput(shapes, op.getInput(), op.getRank())) ||
      failed(checkRank(shapes, gradient, op.getInput().getType().getRank(),
                       "gradient")))
    return failure();
  return getAdaptiveShape(shapes, op.getInput(),
                          ArrayRef(gradient).take_back(op.getRank()));
}

/// Requires that the indices of `op` can tell `rank` dimensions' positions.
template <typename Op>
static void checkIndexType(Op op, ShapeContext &shapes, size_t rank) {
  Shape shape = shapes.shapeOf(op.getInput());
  if (getElementTypeOrSelf(op.getIndices()).isInteger(32))
    shapes.requireAtMost(shapes.product(ArrayRef(shape).take_back(rank)),
                         std::numeric_limits<int32_t>::max(),
                         "i64 indices for so many positions");
}

static LogicalResult appendPooled(Operation *op, const FailureOr<Shape> &pooled,
                                  SmallVectorImpl<Shape> &results) {
  if (succeeded(pooled))
    results.append(op->getNumResults(), *pooled);
  return pooled;
}

/// Requires of a backward op's indices what the forward op gives.
template <typename Op>
static void checkIndices(Op op, ShapeContext &shapes, size_t rank) {
  checkIndexType(op, shapes, rank);
  shapes.requireEqual(shapes.shapeOf(op.getGradient()),
                      shapes.shapeOf(op.getIndices()),
                      "sizes of the gradient and the indices");
}

LogicalResult MaxPoolOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  checkIndexType(*this, shapes, getWindow().size());
  return appendPooled(*this, getWindowedShape(*this, shapes, getDilations()),
                      results);
}

LogicalResult MaxPoolBackwardOp::inferShapes(ShapeContext &shapes,
                                             SmallVectorImpl<Shape> &results) {
  checkIndices(*this, shapes, getWindow().size());
  return inferGradients(shapes, getGradient(),
                        getWindowedShape(*this, shapes, getDilations()),
                        getInput(), results);
}

LogicalResult AveragePoolOp::inferShapes(ShapeContext &shapes,
                                         SmallVectorImpl<Shape> &results) {
  return appendPooled(*this, getAverageShape(*this, shapes), results);
}

LogicalResult
AveragePoolBackwardOp::inferShapes(ShapeContext &shapes,
                                   SmallVectorImpl<Shape> &results) {
  return inferGradients(shapes, getGradient(), getAverageShape(*this, shapes),
                        getInput(), results);
}

LogicalResult AdaptiveMaxPoolOp::inferShapes(ShapeContext &shapes,
                                             SmallVectorImpl<Shape> &results) {
  checkIndexType(*this, shapes, getSizes().size());
  return appendPooled(*this, getAdaptiveShape(*this, shapes), results);
}

LogicalResult
AdaptiveMaxPoolBackwardOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  checkIndices(*this, shapes, getRank());
  return inferGradients(shapes, getGradient(),
                        getAdaptiveGradientShape(*this, shapes), getInput(),
                        results);
}

LogicalResult
AdaptiveAveragePoolOp::inferShapes(ShapeContext &shapes,
                                   SmallVectorImpl<Shape> &results) {
  return appendPooled(*this, getAdaptiveShape(*this, shapes), results);
}

LogicalResult
AdaptiveAveragePoolBackwardOp::inferShapes(ShapeContext &shapes,
                                           SmallVectorImpl<Shape> &results) {
  return inferGradients(shapes, getGradient(),
                        getAdaptiveGradientShape(*this, shapes), getInput(),
                        results);
}

/// Contributes a `BackwardOp` of the gradient, `input` and the `rest`.
template <typename BackwardOp, typename... Rest>
static LogicalResult differentiatePool(GradientBuilder &builder, Value input,
                                       Rest... rest) {
  return contributeResults(
      builder, BackwardOp::create(
                   builder, withElementType(input, builder.getAccumulator()),
                   builder.getGradient(), input, rest...));
}

LogicalResult MaxPoolOp::differentiate(GradientBuilder &builder) {
  return differentiatePool<MaxPoolBackwardOp>(
      builder, getInput(), getIndices(), getWindow(), getStrides(),
      getPadding(), getDilations(), getCeilMode());
}

LogicalResult AveragePoolOp::differentiate(GradientBuilder &builder) {
  return differentiatePool<AveragePoolBackwardOp>(
      builder, getInput(), getWindow(), getStrides(), getPadding(),
      getCeilMode(), getCountPadding(), getDivisorAttr());
}

LogicalResult AdaptiveMaxPoolOp::differentiate(GradientBuilder &builder) {
  return differentiatePool<AdaptiveMaxPoolBackwardOp>(
      builder, getInput(), getIndices(), getSizes().size());
}

LogicalResult AdaptiveAveragePoolOp::differentiate(GradientBuilder &builder) {
  return differentiatePool<AdaptiveAveragePoolBackwardOp>(builder, getInput(),
                                                          getSizes().size());
}
