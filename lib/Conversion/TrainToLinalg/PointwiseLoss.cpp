#include "halfulp/Dialect/Train/PointwiseLoss.h"

#include "../Lookup.h"
#include "Lowerings.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::conversion {

namespace {
/// The elements of a loss's operands at one point.
struct Element {
  TensorBuilder &builder;
  Point &at;
  Scalar x, t;
};
} // namespace

static Scalar log1p(Scalar a) { return a.apply<math::Log1pOp>(); }

static Scalar compute(MseLossOp, const Element &element) {
  Scalar d = element.x - element.t;
  return d * d;
}

static Scalar compute(L1LossOp, const Element &element) {
  return abs(element.x - element.t);
}

static Scalar compute(SmoothL1LossOp op, const Element &element) {
  Scalar d = element.x - element.t, size = abs(d);
  Scalar beta = d.like(op.getBeta().convertToDouble());
  return select(size < beta, ((0.5 * d) * d) / beta, size - 0.5 * beta);
}

static Scalar compute(HuberLossOp op, const Element &element) {
  Scalar d = element.x - element.t, size = abs(d);
  Scalar delta = d.like(op.getDelta().convertToDouble());
  return select(size < delta, (0.5 * d) * d, delta * (size - 0.5 * delta));
}

static Scalar compute(BinaryCrossEntropyOp, const Element &element) {
  constexpr double kLeastLog = -100;
  auto [builder, at, x, t] = element;
  require(builder, (minimum(x, t) >= 0) & (maximum(x, t) <= 1),
          "needs an input and a target from 0 to 1");
  return (t - 1) * maximum(log1p(-x), kLeastLog) -
         t * maximum(log(x), kLeastLog);
}

static Scalar compute(BinaryCrossEntropyWithLogitsOp op,
                      const Element &element) {
  auto [builder, at, x, t] = element;
  Scalar tail = log1p(exp(-abs(x)));
  Scalar positive = op.getPositiveWeight() ? t * at(op.getPositiveWeight()) : t;
  return (1 - t) * (maximum(x, 0) + tail) + positive * (maximum(-x, 0) + tail);
}

static Scalar compute(KlDivOp op, const Element &element) {
  auto [builder, at, x, t] = element;
  if (op.getLogTarget())
    return exp(t) * (t - x);
  return t * (select(t == 0, 0, log(t)) - x);
}

static Value sumAll(TensorBuilder &builder, Value terms) {
  return builder.reduce(ordered::Combiner::Add, terms,
                        getDimensions(0, builder.shapeOf(terms).size()));
}

template <typename Op>
static Value lowerLoss(TensorBuilder &builder, Op op) {
  Shape shape = getCommonShape(builder, op->getOperands());
  Type working = getWorkingType(op);
  Value terms = builder.generate(shape, working, [&](Point &at) {
    Scalar loss =
        compute(op, {builder, at, at(op.getInput()), at(op.getTarget())});
    return op.getWeight() ? loss * at(op.getWeight()) : loss;
  });

  Value n;
  switch (op.getReduction()) {
  case LossReduction::None:
    return terms;
  case LossReduction::Sum:
    return sumAll(builder, terms);
  case LossReduction::Mean:
    n = builder.size(builder.product(shape)).getValue();
    break;
  case LossReduction::BatchMean:
    n = builder.size(builder.shapeOf(op.getInput()).front()).getValue();
    break;
  case LossReduction::WeightedMean:
    n = sumAll(builder, builder.convert(op.getWeight(), working));
  }
  Value total = sumAll(builder, terms);
  return builder.generate({}, working,
                          [&](Point &at) { return at(total) / at(n); });
}

template <typename... Ops>
static void addLosses(Lowerings &lowerings) {
  (lowerings.add<Ops>(lowerLoss<Ops>), ...);
}

void addPointwiseLossLowerings(Lowerings &lowerings) {
  addLosses<BinaryCrossEntropyOp, BinaryCrossEntropyWithLogitsOp, HuberLossOp,
            KlDivOp, L1LossOp, MseLossOp, SmoothL1LossOp>(lowerings);
}

} // namespace halfulp::conversion
