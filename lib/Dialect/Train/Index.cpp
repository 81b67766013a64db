#include "halfulp/Dialect/Train/Index.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Index.cpp.inc"

void TrainDialect::registerIndexOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Index.cpp.inc"
      >();
}

/// The shape of the elements that the op's indices pick, to which `values`
/// broadcast if there are any.
template <typename Op>
static FailureOr<Shape> getPickedShape(Op op, ShapeContext &shapes,
                                       Value values = {}) {
  Shape input = shapes.shapeOf(op.getInput());
  size_t count = op.getIndices().size();
  if (count == 0 || count > input.size())
    return shapes.reject("needs from 1 to " + Twine(input.size()) +
                         " index tensors, but has " + Twine(count));
  Shape shape = shapes.broadcast(op.getIndices());
  shape.append(input.begin() + count, input.end());
  if (values)
    shapes.requireBroadcastable(values, shape, "the values");
  return shape;
}

LogicalResult IndexOp::inferShapes(ShapeContext &shapes,
                                   SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getPickedShape(*this, shapes);
  if (failed(shape))
    return failure();
  results.push_back(*shape);
  return success();
}

LogicalResult IndexBackwardOp::inferShapes(ShapeContext &shapes,
                                           SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getPickedShape(*this, shapes);
  if (failed(shape))
    return failure();
  requireGradientShape(shapes, getGradient(), *shape);
  results.push_back(shapes.shapeOf(getInput()));
  return success();
}

template <typename Op>
static LogicalResult inferUpdate(Op op, ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  if (failed(getPickedShape(op, shapes, op.getValues())))
    return failure();
  if (getFloatElementType(op->getResult(0)) &&
      !getFloatElementType(op.getInput()))
    return shapes.reject(
        "has an integer input and a floating result; convert with train.cast");
  results.push_back(shapes.shapeOf(op.getInput()));
  return checkNoTruncation(shapes, op);
}

LogicalResult IndexAddOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  return inferUpdate(*this, shapes, results);
}

LogicalResult IndexPutOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  return inferUpdate(*this, shapes, results);
}

LogicalResult IndexPutBackwardOp::inferShapes(ShapeContext &shapes,
                                              SmallVectorImpl<Shape> &results) {
  if (failed(inferUpdate(*this, shapes, results)))
    return failure();
  requireGradientShape(shapes, getGradient(), results.front());
  if (getValues())
    results.push_back(shapes.shapeOf(getValues()));
  return success();
}

LogicalResult IndexOp::differentiate(GradientBuilder &builder) {
  auto backward = IndexBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getIndices());
  return contributeResults(builder, backward);
}

Value IndexBackwardOp::getPrimal(OpResult) { return getInput(); }

bool IndexBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getInputMutable();
}

LogicalResult IndexAddOp::differentiate(GradientBuilder &builder) {
  Value dy = builder.getGradient();
  builder.contribute(getInput(), dy);

  ShapeContext shapes;
  auto sizes = llvm::map_to_vector(*getPickedShape(*this, shapes),
                                   std::mem_fn(&Extent::getConstant));
  Wide picked(builder, IndexOp::create(
                           builder, cast<ShapedType>(dy.getType()).clone(sizes),
                           dy, getIndices()));
  contributeBroadcast(builder, getValues(),
                      getAlpha() ? picked * Wide(builder, getAlpha()) : picked);
  return success();
}

LogicalResult IndexPutOp::differentiate(GradientBuilder &builder) {
  Value values = builder.isWanted(getValues()) ? getValues() : Value();
  Type accumulator = builder.getAccumulator();
  auto backward = IndexPutBackwardOp::create(
      builder, withElementType(getInput(), accumulator),
      values ? withElementType(values, accumulator) : Type(),
      builder.getGradient(), getInput(), getIndices(), values);
  return contributeResults(builder, backward);
}

Value IndexPutBackwardOp::getPrimal(OpResult result) {
  return result == getInputGradient() ? getInput() : getValues();
}

bool IndexPutBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand == &getGradientMutable() ||
         !getFloatElementType(operand.get());
}
