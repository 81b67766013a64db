#include "halfulp/Dialect/Train/ClassLoss.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/ClassLoss.cpp.inc"

void TrainDialect::registerClassLossOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/ClassLoss.cpp.inc"
      >();
}

/// The shape of a value for each line of the input.
template <typename Op>
static FailureOr<Shape> getLinesShape(Op op, ShapeContext &shapes) {
  if (op.getReduction() == LossReduction::BatchMean ||
      op.getReduction() == LossReduction::WeightedMean)
    return shapes.reject("needs the reduction none, sum or mean");
  Shape input = shapes.shapeOf(op.getInput()), lines = input;
  int64_t classes = op.getClassDimension();
  if (failed(checkDimension(shapes, classes, input.size())))
    return failure();
  lines.erase(lines.begin() + classes);
  shapes.requireEqual(
      op.hasProbabilities() ? input : lines, shapes.shapeOf(op.getTarget()),
      op.hasProbabilities() ? "sizes of the input and the probabilities"
                            : "numbers of lines and targets");
  if (op.getWeight())
    shapes.requireEqual(Shape{input[classes]}, shapes.shapeOf(op.getWeight()),
                        "numbers of classes and weights");
  return lines;
}

static Shape getLossShape(LossReduction reduction, const Shape &lines) {
  return reduction == LossReduction::None ? lines : Shape();
}

LogicalResult CrossEntropyOp::inferShapes(ShapeContext &shapes,
                                          SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> lines = getLinesShape(*this, shapes);
  if (failed(lines))
    return failure();
  results.append({getLossShape(getReduction(), *lines), *lines, *lines});
  return checkFraction(shapes, getLabelSmoothing(), "label smoothing");
}

/// The operands of a cross entropy that have gradients.
template <typename Op>
static SmallVector<Value> getPrimals(Op op) {
  SmallVector<Value> primals = {op.getInput()};
  if (op.hasProbabilities())
    primals.push_back(op.getTarget());
  if (op.hasProbabilities() && op.getWeight())
    primals.push_back(op.getWeight());
  return primals;
}

LogicalResult
CrossEntropyBackwardOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> lines = getLinesShape(*this, shapes);
  if (failed(lines))
    return failure();
  requireGradientShape(shapes, getGradient(),
                       getLossShape(getReduction(), *lines));
  for (Value statistic : {getMaximum(), getTotal()})
    shapes.requireEqual(*lines, shapes.shapeOf(statistic),
                        "sizes of the lines and their statistics");
  for (Value primal : getPrimals(*this))
    results.push_back(shapes.shapeOf(primal));
  return checkFraction(shapes, getLabelSmoothing(), "label smoothing");
}

LogicalResult NllLossOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> lines = getLinesShape(*this, shapes);
  if (failed(lines))
    return failure();
  results.push_back(getLossShape(getReduction(), *lines));
  return success();
}

LogicalResult NllLossBackwardOp::inferShapes(ShapeContext &shapes,
                                             SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> lines = getLinesShape(*this, shapes);
  if (failed(lines))
    return failure();
  requireGradientShape(shapes, getGradient(),
                       getLossShape(getReduction(), *lines));
  results.push_back(shapes.shapeOf(getInput()));
  return success();
}

template <typename Op>
static LogicalResult checkWeightIsUnwanted(Op op, GradientBuilder &builder) {
  if (op.hasProbabilities() || !builder.isWanted(op.getWeight()))
    return success();
  return op.emitOpError("has no gradient for the weight of class indices; "
                        "pass it through train.stop_gradient");
}

ResultRange CrossEntropyOp::getStatistics() {
  return getResults().drop_front();
}

LogicalResult CrossEntropyOp::differentiate(GradientBuilder &builder) {
  if (failed(checkWeightIsUnwanted(*this, builder)))
    return failure();
  auto backward = CrossEntropyBackwardOp::create(
      builder, getContributionTypes(builder, getPrimals(*this)),
      builder.getGradient(), getInput(), getTarget(), getMaximum(), getTotal(),
      getWeight(), getReductionAttr(), getIgnoreIndexAttr(),
      getLabelSmoothingAttr());
  return contributeResults(builder, backward);
}

Value CrossEntropyBackwardOp::getPrimal(OpResult result) {
  return getPrimals(*this)[result.getResultNumber()];
}

bool CrossEntropyBackwardOp::isStatistic(OpOperand &operand) {
  return &operand == &getMaximumMutable() || &operand == &getTotalMutable();
}

bool CrossEntropyBackwardOp::readsElements(OpResult, OpOperand &) {
  return true;
}

LogicalResult NllLossOp::differentiate(GradientBuilder &builder) {
  if (failed(checkWeightIsUnwanted(*this, builder)))
    return failure();
  auto backward = NllLossBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getTarget(), getWeight(),
      getReductionAttr(), getIgnoreIndexAttr());
  return contributeResults(builder, backward);
}

Value NllLossBackwardOp::getPrimal(OpResult) { return getInput(); }

bool NllLossBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getInputMutable();
}
