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

template <typename Op>
static FailureOr<Shape> getEmbeddingShape(Op op, ShapeContext &shapes) {
  Shape weight = shapes.shapeOf(op.getWeight());
  if (failed(checkRank(shapes, weight, 2, "weight")))
    return failure();
  if (IntegerAttr padding = op.getPaddingIndexAttr()) {
    StringRef need = "a padding index within the table";
    shapes.requireAtMost(0, padding.getInt(), need);
    shapes.requireAtMost(shapes.add(padding.getInt(), 1), weight[0], need);
  }
  Shape shape = shapes.shapeOf(op.getIndices());
  shape.push_back(weight[1]);
  return shape;
}

template <typename Op>
static FailureOr<Shape> getIndexedShape(Op op, ShapeContext &shapes) {
  Shape input = shapes.shapeOf(op.getInput());
  size_t count = op.getIndices().size();
  if (count == 0 || count > input.size())
    return shapes.reject("needs from 1 to " + Twine(input.size()) +
                         " index tensors, but has " + Twine(count));
  Shape shape = shapes.broadcast(op.getIndices());
  shape.append(input.begin() + count, input.end());
  return shape;
}

LogicalResult EmbeddingOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getEmbeddingShape(*this, shapes);
  if (failed(shape))
    return failure();
  results.push_back(*shape);
  return success();
}

LogicalResult
EmbeddingBackwardOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getEmbeddingShape(*this, shapes);
  if (failed(shape))
    return failure();
  requireGradientShape(shapes, getGradient(), *shape);
  results.push_back(shapes.shapeOf(getWeight()));
  return success();
}

LogicalResult IndexOp::inferShapes(ShapeContext &shapes,
                                   SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getIndexedShape(*this, shapes);
  if (failed(shape))
    return failure();
  results.push_back(*shape);
  return success();
}

LogicalResult IndexBackwardOp::inferShapes(ShapeContext &shapes,
                                           SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getIndexedShape(*this, shapes);
  if (failed(shape))
    return failure();
  requireGradientShape(shapes, getGradient(), *shape);
  results.push_back(shapes.shapeOf(getInput()));
  return success();
}

LogicalResult EmbeddingOp::differentiate(GradientBuilder &builder) {
  auto backward = EmbeddingBackwardOp::create(
      builder, withElementType(getWeight(), builder.getAccumulator()),
      getIndices(), getWeight(), builder.getGradient(), getPaddingIndexAttr());
  return contributeResults(builder, backward);
}

Value EmbeddingBackwardOp::getPrimal(OpResult) { return getWeight(); }

bool EmbeddingBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getWeightMutable();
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
