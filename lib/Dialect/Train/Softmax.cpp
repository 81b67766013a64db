#include "halfulp/Dialect/Train/Softmax.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Softmax.cpp.inc"

void TrainDialect::registerSoftmaxOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Softmax.cpp.inc"
      >();
}

LogicalResult SoftmaxOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  return inferAlongDimension(*this, shapes, results);
}

LogicalResult SoftmaxBackwardOp::inferShapes(ShapeContext &shapes,
                                             SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getInput()));
  shapes.requireEqual(results.back(), shapes.shapeOf(getOutput()),
                      "sizes of the input and the output");
  requireGradientShape(shapes, getGradient(), results.back());
  return checkDimension(shapes, getDimension(), results.back().size());
}

LogicalResult LogSoftmaxOp::inferShapes(ShapeContext &shapes,
                                        SmallVectorImpl<Shape> &results) {
  Shape input = shapes.shapeOf(getInput());
  FailureOr<Shape> lines = getReducedShape(shapes, input, getDimension());
  if (failed(lines))
    return failure();
  results.append({input, *lines, *lines});
  return success();
}

LogicalResult LogSumExpOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  return appendShape(
      getReducedShape(shapes, shapes.shapeOf(getInput()), getDimensions()),
      results);
}

LogicalResult
LogSoftmaxBackwardOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getInput()));
  FailureOr<Shape> lines =
      getReducedShape(shapes, results.back(), getDimension());
  if (failed(lines))
    return failure();
  requireGradientShape(shapes, getGradient(), results.back());
  for (Value statistic : {getMaximum(), getTotal()})
    shapes.requireEqual(*lines, shapes.shapeOf(statistic),
                        "sizes of the rows and their statistics");
  return success();
}

LogicalResult
LogSumExpBackwardOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> lines =
      getReducedShape(shapes, shapes.shapeOf(getInput()), getDimensions());
  return inferGradients(shapes, getGradient(), lines, getInput(), results);
}

LogicalResult LogCumSumExpOp::inferShapes(ShapeContext &shapes,
                                          SmallVectorImpl<Shape> &results) {
  return inferAlongDimension(*this, shapes, results);
}

LogicalResult
LogCumSumExpBackwardOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  requireGradientShape(shapes, getGradient(), shapes.shapeOf(getInput()));
  return inferAlongDimension(*this, shapes, results);
}

ResultRange LogSoftmaxOp::getStatistics() { return getResults().drop_front(); }

LogicalResult SoftmaxOp::differentiate(GradientBuilder &builder) {
  auto backward = SoftmaxBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getResult(), getDimensionAttr());
  return contributeResults(builder, backward);
}

LogicalResult LogSoftmaxOp::differentiate(GradientBuilder &builder) {
  auto backward = LogSoftmaxBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getMaximum(), getTotal(),
      getDimensionAttr());
  return contributeResults(builder, backward);
}

LogicalResult LogSumExpOp::differentiate(GradientBuilder &builder) {
  auto backward = LogSumExpBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getDimensionsAttr());
  return contributeResults(builder, backward);
}

LogicalResult LogCumSumExpOp::differentiate(GradientBuilder &builder) {
  auto backward = LogCumSumExpBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getDimensionAttr());
  return contributeResults(builder, backward);
}

Value SoftmaxBackwardOp::getPrimal(OpResult) { return getInput(); }
Value LogSoftmaxBackwardOp::getPrimal(OpResult) { return getInput(); }
Value LogSumExpBackwardOp::getPrimal(OpResult) { return getInput(); }
Value LogCumSumExpBackwardOp::getPrimal(OpResult) { return getInput(); }

bool SoftmaxBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getInputMutable();
}
bool LogSoftmaxBackwardOp::readsElements(OpResult, OpOperand &) { return true; }
bool LogSumExpBackwardOp::readsElements(OpResult, OpOperand &) { return true; }
bool LogCumSumExpBackwardOp::readsElements(OpResult, OpOperand &) {
  return true;
}

bool LogSoftmaxBackwardOp::isStatistic(OpOperand &operand) {
  return &operand == &getMaximumMutable() || &operand == &getTotalMutable();
}
