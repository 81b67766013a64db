#include "halfulp/Dialect/Train/Norm.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Norm.cpp.inc"

void TrainDialect::registerNormOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Norm.cpp.inc"
      >();
}

/// The shape of a layer norm's statistics.
template <typename Op>
static FailureOr<Shape> getStatisticsShape(Op op, ShapeContext &shapes) {
  Shape input = shapes.shapeOf(op.getInput());
  if (failed(checkDimension(shapes, op.getAxis(), input.size())))
    return failure();
  for (Value parameter : {op.getWeight(), op.getBias()})
    if (parameter)
      shapes.requireEqual(ArrayRef(input).drop_front(op.getAxis()),
                          shapes.shapeOf(parameter),
                          "normalized sizes and parameter sizes");
  input.truncate(op.getAxis());
  return input;
}

LogicalResult LayerNormOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> statistics = getStatisticsShape(*this, shapes);
  if (failed(statistics))
    return failure();
  results.append({shapes.shapeOf(getInput()), *statistics, *statistics});
  return success();
}

LogicalResult
LayerNormBackwardOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> statistics = getStatisticsShape(*this, shapes);
  if (failed(statistics))
    return failure();
  requireGradientShape(shapes, getGradient(), shapes.shapeOf(getInput()));
  for (Value statistic : {getMean(), getRstd()})
    shapes.requireEqual(*statistics, shapes.shapeOf(statistic),
                        "sizes of the rows and their statistics");
  for (Value value : {getInput(), getWeight(), getBias()})
    if (value)
      results.push_back(shapes.shapeOf(value));
  return success();
}

LogicalResult SoftmaxOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getInput()));
  return checkDimension(shapes, getDimension(), results.back().size());
}

LogicalResult SoftmaxBackwardOp::inferShapes(ShapeContext &shapes,
                                             SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getInput()));
  shapes.requireEqual(results.back(), shapes.shapeOf(getOutput()),
                      "sizes of the input and the output");
  requireGradientShape(shapes, getGradient(), results.back());
  return checkDimension(shapes, getDimension(), results.back().size());
}

ResultRange LayerNormOp::getStatistics() { return getResults().drop_front(); }

OperandRange LayerNormOp::getPromotedOperands() {
  return getOperands().take_front();
}

LogicalResult LayerNormOp::differentiate(GradientBuilder &builder) {
  Value bias = builder.isWanted(getBias()) ? getBias() : Value();
  OperandRange primals = getOperands().drop_back(bias == getBias() ? 0 : 1);
  auto backward = LayerNormBackwardOp::create(
      builder, getContributionTypes(builder, primals), builder.getGradient(),
      getInput(), getMean(), getRstd(), getWeight(), bias, getAxisAttr());
  return contributeResults(builder, backward);
}

Value LayerNormBackwardOp::getPrimal(OpResult result) {
  if (result == getInputGradient())
    return getInput();
  return result == getWeightGradient() ? getWeight() : getBias();
}

bool LayerNormBackwardOp::isStatistic(OpOperand &operand) {
  return &operand == &getMeanMutable() || &operand == &getRstdMutable();
}

bool LayerNormBackwardOp::readsElements(OpResult result, OpOperand &operand) {
  if (result == getBiasGradient())
    return &operand == &getGradientMutable();
  // The parameters come last, and only dx reads one: the weight.
  unsigned firstParameter = getRstdMutable().getOperandNumber() + 1;
  bool readsWeight = getWeight() && result == getInputGradient();
  return operand.getOperandNumber() < firstParameter + readsWeight;
}

LogicalResult SoftmaxOp::differentiate(GradientBuilder &builder) {
  auto backward = SoftmaxBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getResult(), getDimensionAttr());
  return contributeResults(builder, backward);
}

Value SoftmaxBackwardOp::getPrimal(OpResult) { return getInput(); }

bool SoftmaxBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getInputMutable();
}
