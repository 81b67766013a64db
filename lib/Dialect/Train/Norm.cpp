#include "halfulp/Dialect/Train/Norm.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

template <typename Op>
static bool isFrozen(Op op) {
  if constexpr (requires { op.getFrozen(); })
    return op.getFrozen();
  return false;
}

/// The shape of the statistics of a norm over the dimensions from an axis on.
template <typename Op>
  requires requires(Op op) { op.getAxis(); }
static FailureOr<Shape> getStatisticsShape(Op op, ShapeContext &shapes) {
  Shape input = shapes.shapeOf(op.getInput());
  if (failed(checkDimension(shapes, op.getAxis(), input.size())))
    return failure();
  for (Value parameter : {Value(op.getWeight()), Value(op.getBias())})
    if (parameter)
      shapes.requireEqual(ArrayRef(input).drop_front(op.getAxis()),
                          shapes.shapeOf(parameter),
                          "normalized sizes and parameter sizes");
  input.truncate(op.getAxis());
  return input;
}

/// The same for a norm of `[batch, channels, ...]`.
template <typename Op>
static FailureOr<Shape> getStatisticsShape(Op op, ShapeContext &shapes) {
  Shape input = shapes.shapeOf(op.getInput());
  if (input.size() < 2)
    return shapes.reject("needs a batch and channels, but its input has rank " +
                         Twine(input.size()));
  Extent batch = input[0], channels = input[1];
  for (Value parameter : {op.getWeight(), op.getBias()})
    if (parameter)
      shapes.requireEqual(ArrayRef(channels), shapes.shapeOf(parameter),
                          "channels and parameter sizes");
  if constexpr (requires { op.getGroups(); }) {
    auto groups = static_cast<int64_t>(op.getGroups());
    if (channels.isConstant() && channels.getConstant() % groups != 0)
      return shapes.reject("cannot split " + Twine(channels.getConstant()) +
                           " channels into " + Twine(groups) + " equal groups");
    shapes.requireAtMost(
        channels, shapes.multiply(shapes.divide(channels, groups), groups),
        "a multiple of its groups as channels");
    return Shape{batch, groups};
  }
  if (isa<BatchNormOp, BatchNormBackwardOp>(*op) || isFrozen(op))
    return Shape{channels};
  return Shape{batch, channels};
}

/// Checks the running statistics, and adds the shapes of their next values.
template <typename Op>
static LogicalResult inferRunning(Op op, ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  if (!op.getRunningMean() != !op.getRunningVariance())
    return shapes.reject("needs both running statistics, or neither");
  int uses = (op.getMomentum() != nullptr) + op.getFrozen();
  if (!op.getRunningMean())
    return uses ? shapes.reject("needs running statistics to be frozen or to "
                                "have a momentum")
                : success();
  if (uses != 1)
    return shapes.reject("needs its running statistics either to be frozen or "
                         "to have a momentum");
  Shape channels = {shapes.shapeOf(op.getInput())[1]};
  for (Value running : {op.getRunningMean(), op.getRunningVariance()})
    shapes.requireEqual(channels, shapes.shapeOf(running),
                        "channels and sizes of the running statistics");
  if (op.getMomentum())
    results.append(2, channels);
  return success();
}

template <typename Op>
static LogicalResult inferNorm(Op op, ShapeContext &shapes,
                               SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> statistics = getStatisticsShape(op, shapes);
  if (failed(statistics))
    return failure();
  results.push_back(shapes.shapeOf(op.getInput()));
  results.append(op.getStatistics().size(), *statistics);
  if constexpr (requires { op.getRunningMean(); })
    return inferRunning(op, shapes, results);
  return success();
}

template <typename Op>
static LogicalResult inferNormBackward(Op op, ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> statistics = getStatisticsShape(op, shapes);
  if (failed(statistics))
    return failure();
  requireGradientShape(shapes, op.getGradient(), shapes.shapeOf(op.getInput()));
  for (Value statistic : {Value(op.getMean()), Value(op.getRstd())})
    if (statistic)
      shapes.requireEqual(*statistics, shapes.shapeOf(statistic),
                          "sizes of the rows and their statistics");
  for (Value value :
       {Value(op.getInput()), Value(op.getWeight()), Value(op.getBias())})
    if (value)
      results.push_back(shapes.shapeOf(value));
  return success();
}

/// The attribute that a norm shares with its backward op.
template <typename Op>
static auto getClause(Op op) {
  if constexpr (requires { op.getAxis(); })
    return op.getAxisAttr();
  else if constexpr (requires { op.getGroups(); })
    return op.getGroupsAttr();
  else
    return op.getFrozenAttr();
}

template <typename Backward, typename Op>
static LogicalResult differentiateBy(Op op, GradientBuilder &builder) {
  if constexpr (requires { op.getRunningMean(); })
    if (op.getFrozen() && (builder.isWanted(op.getRunningMean()) ||
                           builder.isWanted(op.getRunningVariance())))
      return op.emitOpError("has no gradient for its running statistics; pass "
                            "them through train.stop_gradient");
  Value x = op.getInput(), weight = op.getWeight();
  Value bias = builder.isWanted(op.getBias()) ? op.getBias() : Value();
  SmallVector<Value> primals = {x, weight, bias};
  llvm::erase(primals, Value());
  SmallVector<Type> types = getContributionTypes(builder, primals);
  Value dy = builder.getGradient();
  if constexpr (std::is_same_v<Op, RmsNormOp>)
    return contributeResults(builder, Backward::create(builder, types, dy, x,
                                                       op.getRstd(), weight,
                                                       getClause(op)));
  else
    return contributeResults(
        builder, Backward::create(builder, types, dy, x, op.getMean(),
                                  op.getRstd(), weight, bias, getClause(op)));
}

template <typename Op>
static Value getNormPrimal(Op op, OpResult result) {
  if (result == op.getInputGradient())
    return op.getInput();
  if (result == op.getWeightGradient())
    return op.getWeight();
  return op.getBias();
}

template <typename Op>
static bool normReadsElements(Op op, OpResult result, OpOperand &operand) {
  if (&operand == &op.getGradientMutable())
    return true;
  if (result == op.getBiasGradient())
    return false;
  // The parameters follow rstd, and only dx reads one: the weight.
  unsigned number = operand.getOperandNumber();
  unsigned rstd = op.getRstdMutable().getOperandNumber();
  bool isInputGradient = result == op.getInputGradient();
  if (number > rstd)
    return isInputGradient && op.getWeight() && number == rstd + 1;
  return number == rstd || !(isInputGradient && isFrozen(op));
}

// The ops' methods call the templates above.
#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Norm.cpp.inc"

void TrainDialect::registerNormOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Norm.cpp.inc"
      >();
}
