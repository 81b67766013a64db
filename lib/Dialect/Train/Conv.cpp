#include "halfulp/Dialect/Train/Conv.h"

#include "Checks.h"
#include "Gradients.h"
#include "Windows.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Conv.cpp.inc"

void TrainDialect::registerConvOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Conv.cpp.inc"
      >();
}

template <typename Op>
static LogicalResult checkGeometry(Op op, ShapeContext &shapes) {
  size_t rank = op.getStrides().size();
  if (rank < 1 || rank > 3)
    return shapes.reject("needs 1 to 3 strides, but has " + Twine(rank));
  if (failed(checkAxes(shapes, op.getStrides(), rank, 1, "strides")) ||
      failed(checkAxes(shapes, op.getDilations(), rank, 1, "dilations")) ||
      failed(checkAxes(shapes, op.getPadding(), rank, 0, "padding")) ||
      failed(checkAxes(shapes, op.getEndPadding().value_or(op.getPadding()),
                       rank, 0, "end padding")))
    return failure();
  if (static_cast<int64_t>(op.getGroups()) < 1)
    return shapes.reject("needs 1 or more groups");
  if (!op.getOutputPadding())
    return success();
  if (!op.getTransposed())
    return shapes.reject("has output padding, but is not transposed");
  return checkAxes(shapes, *op.getOutputPadding(), rank, 0, "output padding");
}

template <typename Op>
static Extent getSpatialSize(Op op, ShapeContext &shapes, size_t axis,
                             Extent size, Extent taps) {
  shapes.requireAtMost(1, taps, "a kernel that is not empty");
  Extent span = getSpan(shapes, taps, op.getDilations()[axis]);
  int64_t stride = op.getStrides()[axis];
  int64_t padding = op.getPadding()[axis] + op.getPaddingAfter(axis);
  if (!op.getTransposed())
    return countWindows(shapes, size, padding, span, stride);

  shapes.requireAtMost(1, size, "spatial sizes that are not 0");
  Extent result = shapes.add(shapes.multiply(size, stride),
                             shapes.add(span, -stride - padding));
  shapes.requireAtMost(0, result, "padding that leaves a result");
  return result;
}

template <typename Op>
static size_t getChannelDimension(Op op) {
  return op.getInput().getType().getRank() - op.getStrides().size() - 1;
}

template <typename Op>
static FailureOr<Shape> getResultShape(Op op, ShapeContext &shapes) {
  Shape shape = shapes.shapeOf(op.getInput());
  Shape weight = shapes.shapeOf(op.getWeight());
  size_t rank = op.getStrides().size();
  if (failed(checkGeometry(op, shapes)) ||
      failed(checkRank(shapes, weight, rank + 2, "weight")) ||
      (shape.size() != rank + 1 &&
       failed(checkRank(shapes, shape, rank + 2, "input"))))
    return failure();

  int64_t groups = op.getGroups();
  if (groups > 1 && op.getWeight().getType().isDynamicDim(1))
    return shapes.reject("has groups, so it needs a static second size of its "
                         "weight, which says whether it is depthwise");
  shapes.requireEqual(weight[0],
                      shapes.multiply(shapes.divide(weight[0], groups), groups),
                      "counts of all filters and of those in whole groups");
  Extent from = shapes.multiply(weight[1], groups), to = weight[0];
  if (op.getTransposed())
    std::swap(from, to);
  size_t channels = getChannelDimension(op);
  shapes.requireEqual(shape[channels], from,
                      "channels of the input and the weight");
  shape[channels] = to;
  for (size_t axis : llvm::seq(rank)) {
    Extent &size = shape[channels + 1 + axis];
    size = getSpatialSize(op, shapes, axis, size, weight[2 + axis]);
  }
  if (op.getBias())
    shapes.requireEqual(shapes.shapeOf(op.getBias()), Shape{to},
                        "sizes of the bias and the result's channels");
  return shape;
}

LogicalResult ConvOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  return appendShape(getResultShape(*this, shapes), results);
}

LogicalResult ConvBackwardOp::inferShapes(ShapeContext &shapes,
                                          SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getResultShape(*this, shapes);
  if (failed(shape))
    return failure();
  requireGradientShape(shapes, getGradient(), *shape);
  results.append({shapes.shapeOf(getInput()), shapes.shapeOf(getWeight()),
                  Shape{(*shape)[getChannelDimension(*this)]}});
  return success();
}

LogicalResult ConvOp::differentiate(GradientBuilder &builder) {
  Value bias = builder.isWanted(getBias()) ? getBias() : Value();
  SmallVector<Type> types =
      getContributionTypes(builder, {getInput(), getWeight()});
  int64_t channels = bias ? getBias().getType().getDimSize(0)
                          : getType().getDimSize(getChannelDimension(*this));
  types.push_back(RankedTensorType::get(channels, builder.getAccumulator()));
  auto backward = ConvBackwardOp::create(
      builder, types, builder.getGradient(), getInput(), getWeight(), bias,
      getStridesAttr(), getPaddingAttr(), getEndPaddingAttr(),
      getDilationsAttr(), getGroupsAttr(), getTransposedAttr(),
      getOutputPaddingAttr());
  for (auto [primal, contribution] :
       llvm::zip(backward.getOperands().drop_front(), backward.getResults()))
    builder.contribute(primal, contribution);
  return success();
}

Value ConvBackwardOp::getPrimal(OpResult result) {
  return result == getBiasGradient() ? getBias()
                                     : getOperand(result.getResultNumber() + 1);
}

bool ConvBackwardOp::readsElements(OpResult result, OpOperand &operand) {
  return &operand == &getGradientMutable() ||
         (&operand == &getWeightMutable() && result == getInputGradient()) ||
         (&operand == &getInputMutable() && result == getWeightGradient());
}
