#include "halfulp/Dialect/Train/Loss.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Loss.cpp.inc"

void TrainDialect::registerLossOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Loss.cpp.inc"
      >();
}

/// The shape of a value for each row of the logits.
template <typename Op>
static FailureOr<Shape> getRowsShape(Op op, ShapeContext &shapes) {
  Shape logits = shapes.shapeOf(op.getLogits());
  Shape target = shapes.shapeOf(op.getTarget());
  if (failed(checkRank(shapes, logits, 2, "logits")) ||
      failed(checkRank(shapes, target, 1, "target")))
    return failure();
  return Shape{
      shapes.requireEqual(logits[0], target[0], "numbers of rows and targets")};
}

static Shape getLossShape(LossReduction reduction, const Shape &rows) {
  return reduction == LossReduction::None ? rows : Shape();
}

LogicalResult CrossEntropyOp::inferShapes(ShapeContext &shapes,
                                          SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> rows = getRowsShape(*this, shapes);
  if (failed(rows))
    return failure();
  results.append({getLossShape(getReduction(), *rows), *rows, *rows});
  return success();
}

LogicalResult
CrossEntropyBackwardOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> rows = getRowsShape(*this, shapes);
  if (failed(rows))
    return failure();
  requireGradientShape(shapes, getGradient(),
                       getLossShape(getReduction(), *rows));
  for (Value statistic : {getMaximum(), getTotal()})
    shapes.requireEqual(*rows, shapes.shapeOf(statistic),
                        "sizes of the rows and their statistics");
  results.push_back(shapes.shapeOf(getLogits()));
  return success();
}

ResultRange CrossEntropyOp::getStatistics() {
  return getResults().drop_front();
}

LogicalResult CrossEntropyOp::differentiate(GradientBuilder &builder) {
  auto backward = CrossEntropyBackwardOp::create(
      builder, withElementType(getLogits(), builder.getAccumulator()),
      builder.getGradient(), getLogits(), getTarget(), getMaximum(), getTotal(),
      getReductionAttr(), getIgnoreIndexAttr());
  return contributeResults(builder, backward);
}

Value CrossEntropyBackwardOp::getPrimal(OpResult) { return getLogits(); }

bool CrossEntropyBackwardOp::isStatistic(OpOperand &operand) {
  return &operand == &getMaximumMutable() || &operand == &getTotalMutable();
}

bool CrossEntropyBackwardOp::readsElements(OpResult, OpOperand &) {
  return true;
}
