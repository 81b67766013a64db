#include "halfulp/Dialect/Train/PointwiseLoss.h"

#include "Orders.h"
#include "Semantics.h"
#include "halfulp/Numerics/Derived.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static T softplus(T a) {
  return maximum<T>(a, 0) + numerics::log1p(exp(-std::abs(a)));
}

template <typename T>
static T compute(MseLossOp, T x, T t) {
  return (x - t) * (x - t);
}

template <typename T>
static T compute(L1LossOp, T x, T t) {
  return std::abs(x - t);
}

template <typename T>
static T compute(SmoothL1LossOp op, T x, T t) {
  T d = x - t, half = 0.5, beta = op.getBeta().convertToDouble();
  return std::abs(d) < beta ? ((half * d) * d) / beta
                            : std::abs(d) - half * beta;
}

template <typename T>
static T compute(HuberLossOp op, T x, T t) {
  T d = x - t, half = 0.5, delta = op.getDelta().convertToDouble();
  return std::abs(d) < delta ? (half * d) * d
                             : delta * (std::abs(d) - half * delta);
}

template <typename T>
static T compute(BinaryCrossEntropyOp, T x, T t) {
  return (t - 1) * maximum<T>(numerics::log1p(-x), -100) -
         t * maximum<T>(log(x), -100);
}

template <typename T>
static T compute(KlDivOp op, T x, T t) {
  if (op.getLogTarget())
    return exp(t) * (t - x);
  return t * ((t == 0 ? 0 : log(t)) - x);
}

template <typename Op, typename T>
static std::vector<T> computeLosses(Op op, Sizes sizes, Working<T> working) {
  std::vector<T> losses;
  for (auto [x, t] : llvm::zip_equal(working.read(op.getInput(), sizes),
                                     working.read(op.getTarget(), sizes)))
    losses.push_back(compute(op, x, t));
  return losses;
}

template <typename T>
static std::vector<T> computeLosses(BinaryCrossEntropyWithLogitsOp op,
                                    Sizes sizes, Working<T> working) {
  std::vector<T> losses, positiveWeight(countElements(sizes), 1);
  if (op.getPositiveWeight())
    positiveWeight = working.read(op.getPositiveWeight(), sizes);
  for (auto [x, t, k] :
       llvm::zip_equal(working.read(op.getInput(), sizes),
                       working.read(op.getTarget(), sizes), positiveWeight))
    losses.push_back((1 - t) * softplus(x) + (t * k) * softplus(-x));
  return losses;
}

template <typename Op, typename T>
static LogicalResult evaluate(Op op, Working<T> working) {
  SmallVector<int64_t> sizes =
      working.frame.getBroadcastSizes(op->getOperands());
  if constexpr (std::is_same_v<Op, BinaryCrossEntropyOp>)
    for (Value operand : {op.getInput(), op.getTarget()})
      for (T p : working.read(operand, sizes))
        if (!(p >= 0 && p <= 1))
          return op.emitOpError("needs an input and a target from 0 to 1");

  std::vector<T> terms = computeLosses(op, sizes, working);
  if (op.getWeight())
    for (auto [term, weight] :
         llvm::zip_equal(terms, working.read(op.getWeight(), sizes)))
      term *= weight;

  switch (op.getReduction()) {
  case LossReduction::None:
    break;
  case LossReduction::Sum:
    terms = {sum(terms)};
    break;
  case LossReduction::Mean:
    terms = {sum(terms) / static_cast<T>(terms.size())};
    break;
  case LossReduction::BatchMean:
    terms = {sum(terms) / static_cast<T>(working.sizes(op.getInput()).front())};
    break;
  case LossReduction::WeightedMean:
    terms = {sum(terms) / sum(working.read(op.getWeight()))};
  }
  working.write(op, terms);
  return success();
}

void addPointwiseLossOps(Semantics &semantics) {
  semantics
      .addFloating<BinaryCrossEntropyOp, BinaryCrossEntropyWithLogitsOp,
                   HuberLossOp, KlDivOp, L1LossOp, MseLossOp, SmoothL1LossOp>(
          [](auto op, auto working) { return evaluate(op, working); });
}

} // namespace halfulp::reference
