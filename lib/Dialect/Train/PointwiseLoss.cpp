#include "halfulp/Dialect/Train/PointwiseLoss.h"

#include "Checks.h"
#include "Gradients.h"
#include "halfulp/Dialect/Train/Elementwise.h"
#include "halfulp/Dialect/Train/Reduce.h"
#include "halfulp/Dialect/Train/Shape.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

template <typename Op>
static LogicalResult inferLoss(Op op, ShapeContext &shapes,
                               SmallVectorImpl<Shape> &results) {
  LossReduction reduction = op.getReduction();
  if (reduction == LossReduction::WeightedMean && !op.getWeight())
    return shapes.reject("needs a weight for a weighted_mean");
  if (reduction == LossReduction::BatchMean &&
      failed(checkDimension(shapes, 0, op.getInput().getType().getRank())))
    return failure();
  Shape terms = shapes.broadcast(op->getOperands());
  results.push_back(reduction == LossReduction::None ? terms : Shape());
  return shapes.requireCountable(terms);
}

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/PointwiseLoss.cpp.inc"

void TrainDialect::registerPointwiseLossOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/PointwiseLoss.cpp.inc"
      >();
}

OperandRange BinaryCrossEntropyOp::getPromotedOperands() {
  return getOperands().take_front(2);
}

OperandRange BinaryCrossEntropyWithLogitsOp::getPromotedOperands() {
  return getOperands().take_front(2);
}

/// The sizes that `operands` broadcast to.
static SmallVector<OpFoldResult> getCommonSizes(GradientBuilder &builder,
                                                ValueRange operands) {
  SmallVector<OpFoldResult> common;
  for (Value operand : operands) {
    SmallVector<OpFoldResult> sizes = getSizes(builder, operand);
    if (sizes.size() > common.size())
      std::swap(sizes, common);
    for (auto [known, size] :
         llvm::zip(llvm::reverse(common), llvm::reverse(sizes)))
      if (isOneInteger(known))
        known = size;
  }
  return common;
}

/// The `n` of a mean, or null.
template <typename Op>
static Value getDivisor(Op op, GradientBuilder &builder) {
  if (op.getReduction() == LossReduction::Mean)
    return countElements(builder, getCommonSizes(builder, op->getOperands()));
  if (op.getReduction() == LossReduction::BatchMean)
    return countElements(builder, getSizes(builder, op.getInput()).front());
  if (op.getReduction() != LossReduction::WeightedMean)
    return {};
  return SumOp::create(
      builder, RankedTensorType::get({}, builder.getAccumulator()),
      op.getWeight(),
      llvm::to_vector(llvm::seq(op.getWeight().getType().getRank())));
}

/// `loss`, which a gradient rule made, with a result in the working type.
template <typename Op>
static Wide makeWide(GradientBuilder &builder, Op loss) {
  Type working = builder.getWorkingType();
  SmallVector<Value> operands = loss->getOperands();
  loss->getResult(0).setType(
      loss.getReduction() == LossReduction::None
          ? train::detail::prepareElementwise(builder, working, operands)
          : RankedTensorType::get({}, working));
  return {builder, loss};
}

/// Contributes to the weight, and gives `g` with the shape of the terms.
template <typename Op>
static Wide beginGradient(Op op, GradientBuilder &builder) {
  Wide u(builder, builder.getGradient());
  if (Value n = getDivisor(op, builder))
    u = u / Wide(builder, n);
  Wide g(builder,
         broadcast(builder, u, getCommonSizes(builder, op->getOperands())));
  Value weight = op.getWeight();
  if (!weight)
    return g;

  auto losses = cast<Op>(builder.clone(*op));
  losses.setReduction(LossReduction::None);
  losses.getWeightMutable().clear();
  contributeBroadcast(builder, weight, makeWide(builder, losses) * g);
  if (op.getReduction() == LossReduction::WeightedMean) {
    Wide y = makeWide(builder, cast<Op>(builder.clone(*op)));
    builder.contribute(weight,
                       broadcast(builder, -(y * u), getSizes(builder, weight)));
  }
  return g * Wide(builder, weight);
}

/// For a loss of `d = x − t` alone, whose derivative is `slope`.
template <typename Op>
static LogicalResult differentiateDistance(Op op, GradientBuilder &builder,
                                           function_ref<Wide(Wide)> slope) {
  Wide x(builder, op.getInput()), t(builder, op.getTarget());
  Wide g = beginGradient(op, builder);
  Wide dx = slope(x - t) * g;
  contributeBroadcast(builder, x, dx);
  contributeBroadcast(builder, t, -dx);
  return success();
}

static Wide clamp(Wide d, double bound) {
  return apply<MinimumOp>(apply<MaximumOp>(d, d.constant(-bound)),
                          d.constant(bound));
}

LogicalResult MseLossOp::differentiate(GradientBuilder &builder) {
  return differentiateDistance(*this, builder, [](Wide d) { return 2 * d; });
}

LogicalResult L1LossOp::differentiate(GradientBuilder &builder) {
  return differentiateDistance(*this, builder, [](Wide d) {
    Wide zero = d.constant(0);
    return select(
        compare(Predicate::Greater, d, zero), d.constant(1),
        select(compare(Predicate::Less, d, zero), d.constant(-1), zero));
  });
}

LogicalResult SmoothL1LossOp::differentiate(GradientBuilder &builder) {
  double beta = getBeta().convertToDouble();
  return differentiateDistance(*this, builder, [&](Wide d) {
    return clamp(d, beta) / d.constant(beta);
  });
}

LogicalResult HuberLossOp::differentiate(GradientBuilder &builder) {
  return differentiateDistance(*this, builder, [&](Wide d) {
    return clamp(d, getDelta().convertToDouble());
  });
}

LogicalResult BinaryCrossEntropyOp::differentiate(GradientBuilder &builder) {
  constexpr float kLeastVariance = 1e-12F;
  Wide x(builder, getInput()), t(builder, getTarget());
  Wide g = beginGradient(*this, builder), complement = 1 - x;
  Wide variance = apply<MaximumOp>(complement * x, x.constant(kLeastVariance));
  contributeBroadcast(builder, x, ((x - t) / variance) * g);
  contributeBroadcast(builder, t, apply<LogOp>(complement / x) * g);
  return success();
}

LogicalResult
BinaryCrossEntropyWithLogitsOp::differentiate(GradientBuilder &builder) {
  Wide x(builder, getInput()), t(builder, getTarget());
  Wide k(builder, getPositiveWeight());
  Wide g = beginGradient(*this, builder), negated = -x;
  Wide negative = (1 - t) * apply<SigmoidOp>(x);
  Wide positive = apply<SigmoidOp>(negated);
  positive = (getPositiveWeight() ? t * k : t) * positive;
  contributeBroadcast(builder, x, (negative - positive) * g);
  if (!getPositiveWeight()) {
    contributeBroadcast(builder, t, negated * g);
    return success();
  }

  // The loss at a target of 1 is softplus(−x).
  Type working = builder.getWorkingType();
  Value one = FullOp::create(builder, RankedTensorType::get({}, working),
                             builder.getScalar(1), ValueRange());
  Wide softplus(builder, create(builder, withElementType(x, working), x, one,
                                /*weight=*/Value(), LossReduction::None,
                                /*positive_weight=*/Value()));
  contributeBroadcast(builder, t, ((k - k.constant(1)) * softplus - x) * g);
  contributeBroadcast(builder, k, (t * softplus) * g);
  return success();
}

LogicalResult KlDivOp::differentiate(GradientBuilder &builder) {
  Wide x(builder, getInput()), t(builder, getTarget());
  Wide g = beginGradient(*this, builder);
  Wide p = getLogTarget() ? apply<ExpOp>(t) : t;
  Wide slope = 1 + ((getLogTarget() ? t : apply<LogOp>(t)) - x);
  contributeBroadcast(builder, x, -p * g);
  contributeBroadcast(builder, t, (getLogTarget() ? p * slope : slope) * g);
  return success();
}
