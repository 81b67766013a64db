#include "halfulp/Dialect/Train/Shape.h"

#include "Checks.h"
#include "Gradients.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Shape.cpp.inc"

void TrainDialect::registerShapeOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Shape.cpp.inc"
      >();
}

LogicalResult FullOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  return appendShape(shapes.sizesOf(getType(), getSizes()), results);
}

LogicalResult IotaOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  return appendShape(shapes.sizesOf(getType(), getSizes()), results);
}

LogicalResult ReshapeOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  if (failed(appendShape(shapes.sizesOf(getType(), getSizes()), results)))
    return failure();
  Extent before = shapes.product(shapes.shapeOf(getInput()));
  shapes.requireEqual(before, shapes.product(results.back()),
                      "numbers of elements");
  return success();
}

LogicalResult BroadcastOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  if (failed(appendShape(shapes.sizesOf(getType(), getSizes()), results)))
    return failure();
  shapes.requireBroadcastable(getInput(), results.back(), "the input");
  return success();
}

LogicalResult TransposeOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  Shape input = shapes.shapeOf(getInput());
  ArrayRef<int64_t> permutation = getPermutation();
  if (permutation.size() != input.size() || !isPermutationVector(permutation))
    return shapes.reject("needs a permutation of its input's " +
                         Twine(input.size()) + " dimensions");
  applyPermutationToVector(input, permutation);
  results.push_back(input);
  return success();
}

/// The shape of the slice that `op` takes, or took, of its input.
template <typename Op>
static FailureOr<Shape> getSliceShape(Op op, ShapeContext &shapes) {
  Shape shape = shapes.shapeOf(op.getInput());
  if (failed(checkDimension(shapes, op.getDimension(), shape.size())))
    return failure();
  if (op.getRange().size() != 3 || op.getRange()[2] < 1)
    return shapes.reject(
        "needs a range [offset, size, step] with a positive constant step");
  Shape range = shapes.mix(op.getRange(), op.getDynamicRange());
  Extent offset = range[0], size = range[1], step = range[2];
  Extent &extent = shape[op.getDimension()];
  shapes.requireAtMost(0, offset, "an offset that is not negative");
  shapes.requireAtMost(0, size, "a size that is not negative");
  Extent end = shapes.add(shapes.add(offset, shapes.multiply(size, step)),
                          1 - step.getConstant());
  shapes.requireAtMost(end, extent, "a range that ends within its input");
  extent = size;
  return shape;
}

LogicalResult SliceOp::inferShapes(ShapeContext &shapes,
                                   SmallVectorImpl<Shape> &results) {
  return appendShape(getSliceShape(*this, shapes), results);
}

LogicalResult SliceBackwardOp::inferShapes(ShapeContext &shapes,
                                           SmallVectorImpl<Shape> &results) {
  return inferGradients(shapes, getGradient(), getSliceShape(*this, shapes),
                        getInput(), results);
}

LogicalResult PadOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  Shape shape = shapes.shapeOf(getInput());
  if (failed(checkDimension(shapes, getDimension(), shape.size())))
    return failure();
  if (getPadding().size() != 2)
    return shapes.reject("needs a padding [before, after]");
  for (Extent amount : shapes.mix(getPadding(), getDynamicPadding())) {
    shapes.requireAtMost(0, amount, "padding that is not negative");
    shape[getDimension()] = shapes.add(shape[getDimension()], amount);
  }
  results.push_back(shape);
  return success();
}

LogicalResult ConcatOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  if (getInputs().empty())
    return shapes.reject("needs an input");
  Shape shape = shapes.shapeOf(getInputs().front());
  Extent length = 0;
  for (Value input : getInputs()) {
    Shape next = shapes.shapeOf(input);
    if (failed(checkDimension(shapes, getDimension(), next.size())))
      return failure();
    length = shapes.add(
        length, std::exchange(next[getDimension()], shape[getDimension()]));
    shapes.requireEqual(shape, next, "sizes off the joined dimension");
  }
  shape[getDimension()] = length;
  results.push_back(shape);
  return success();
}

LogicalResult ReshapeOp::differentiate(GradientBuilder &builder) {
  builder.contribute(getInput(), reshape(builder, builder.getGradient(),
                                         train::getSizes(builder, getInput())));
  return success();
}

LogicalResult BroadcastOp::differentiate(GradientBuilder &builder) {
  contributeBroadcast(builder, getInput(), builder.getGradient());
  return success();
}

LogicalResult TransposeOp::differentiate(GradientBuilder &builder) {
  builder.contribute(
      getInput(),
      TransposeOp::create(builder, getInput().getType(), builder.getGradient(),
                          invertPermutationVector(getPermutation())));
  return success();
}

LogicalResult SliceOp::differentiate(GradientBuilder &builder) {
  auto backward = SliceBackwardOp::create(
      builder, getInput().getType(), builder.getGradient(), getInput(),
      getDimension(), getRange(), getDynamicRange());
  return contributeResults(builder, backward);
}

Value SliceBackwardOp::getPrimal(OpResult) { return getInput(); }

bool SliceBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getInputMutable();
}

/// Gives `input` the part of the gradient that lies from `offset` on, and
/// returns that part's length.
static OpFoldResult contributePart(GradientBuilder &builder, Value input,
                                   int64_t dimension, OpFoldResult offset) {
  OpFoldResult length = getSizes(builder, input)[dimension];
  auto [range, dynamicRange] =
      decomposeMixedValues({offset, length, builder.getIndexAttr(1)});
  builder.contribute(input, SliceOp::create(builder, input.getType(),
                                            builder.getGradient(), dimension,
                                            range, dynamicRange));
  return length;
}

LogicalResult PadOp::differentiate(GradientBuilder &builder) {
  contributePart(builder, getInput(), getDimension(),
                 getMixedValues(getPadding(), getDynamicPadding(), builder)[0]);
  return success();
}

bool ConcatOp::needsOneElementType() { return true; }

LogicalResult ConcatOp::differentiate(GradientBuilder &builder) {
  Value offset = arith::ConstantIndexOp::create(builder, 0);
  for (Value input : getInputs()) {
    OpFoldResult length = contributePart(builder, input, getDimension(),
                                         getAsOpFoldResult(offset));
    offset = builder.createOrFold<arith::AddIOp>(
        offset, getValueOrCreateConstantIndexOp(builder, getLoc(), length));
  }
  return success();
}
