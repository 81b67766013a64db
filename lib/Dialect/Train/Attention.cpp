#include "halfulp/Dialect/Train/Attention.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Attention.cpp.inc"

void TrainDialect::registerAttentionOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Attention.cpp.inc"
      >();
}

/// The shape of attention's result.
template <typename Op>
static FailureOr<Shape> getOutputShape(Op op, ShapeContext &shapes) {
  Shape query = shapes.shapeOf(op.getQuery());
  Shape key = shapes.shapeOf(op.getKey());
  Shape value = shapes.shapeOf(op.getValue());
  if (failed(checkRank(shapes, query, 4, "query")) ||
      failed(checkRank(shapes, key, 4, "key")) ||
      failed(checkRank(shapes, value, 4, "value")) ||
      failed(checkFraction(shapes, op.getDropout(), "dropout probability")))
    return failure();
  if (!op.getSeed() && !op.getDropout().isZero())
    return shapes.reject("needs a seed for its dropout");
  for (int dimension : {0, 1})
    shapes.requireEqual(query[dimension], key[dimension],
                        "batch sizes and head counts of the query and the key");
  shapes.requireEqual(query[3], key[3], "depths of the query and the key");
  shapes.requireEqual(ArrayRef(key).drop_back(), ArrayRef(value).drop_back(),
                      "leading sizes of the key and the value");
  Shape scores = {query[0], query[1], query[2], key[2]};
  if (failed(shapes.requireCountable(scores)))
    return failure();
  if (op.getMask())
    shapes.requireBroadcastable(op.getMask(), scores, "the mask");
  return Shape{query[0], query[1], query[2], value[3]};
}

LogicalResult AttentionOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> output = getOutputShape(*this, shapes);
  if (failed(output))
    return failure();
  results.append({*output, Shape(ArrayRef(*output).drop_back())});
  return success();
}

LogicalResult
AttentionBackwardOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> output = getOutputShape(*this, shapes);
  if (failed(output))
    return failure();
  requireGradientShape(shapes, getGradient(), *output);
  requireGradientShape(shapes, getGradient(), shapes.shapeOf(getOutput()));
  shapes.requireEqual(ArrayRef(*output).drop_back(), shapes.shapeOf(getLse()),
                      "sizes of the queries and their lse");
  for (Value value : {getQuery(), getKey(), getValue()})
    results.push_back(shapes.shapeOf(value));
  return success();
}

ResultRange AttentionOp::getStatistics() { return getResults().drop_front(); }

OperandRange AttentionOp::getPromotedOperands() {
  return getOperands().take_front(3);
}

bool AttentionOp::needsOneElementType() { return true; }

LogicalResult AttentionOp::differentiate(GradientBuilder &builder) {
  if (builder.isWanted(getMask()))
    return emitOpError("has no gradient for its mask; pass the mask through "
                       "train.stop_gradient");
  OperandRange primals = getPromotedOperands();
  auto backward = AttentionBackwardOp::create(
      builder, getContributionTypes(builder, primals), builder.getGradient(),
      getQuery(), getKey(), getValue(), getResult(), getLse(), getMask(),
      getSeed(), getScaleAttr(), getCausalAttr(), getDropoutAttr(),
      getStreamAttr());
  return contributeResults(builder, backward);
}

OperandRange AttentionBackwardOp::getPromotedOperands() {
  return getOperands().slice(1, 3);
}

bool AttentionBackwardOp::needsOneElementType() { return true; }

Value AttentionBackwardOp::getPrimal(OpResult result) {
  return getPromotedOperands()[result.getResultNumber()];
}

bool AttentionBackwardOp::isStatistic(OpOperand &operand) {
  return &operand == &getLseMutable();
}

bool AttentionBackwardOp::readsElements(OpResult result, OpOperand &operand) {
  return result != getValueGradient() ||
         (&operand != &getValueMutable() && &operand != &getOutputMutable());
}
