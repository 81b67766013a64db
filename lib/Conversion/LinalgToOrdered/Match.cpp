#include "Reductions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::conversion {

ordered::Combiner Reduction::getCombiner() const {
  if (step == Step::Max || step == Step::MaxNumber)
    return ordered::Combiner::Max;
  if (step == Step::Min || step == Step::MinNumber)
    return ordered::Combiner::Min;
  return step == Step::Multiply ? ordered::Combiner::Mul
                                : ordered::Combiner::Add;
}

Scalar Reduction::take(Scalar running, Scalar term) const {
  if (step == Step::MaxNumber)
    return running.apply<arith::MaxNumFOp>(term);
  if (step == Step::MinNumber)
    return running.apply<arith::MinNumFOp>(term);
  return combine(getCombiner(), running, term);
}

static DenseSet<Value> findPartial(linalg::LinalgOp op) {
  DenseSet<Value> partial;
  for (OpOperand &init : op.getDpsInitsMutable())
    if (!isComputedOnce(op, init))
      partial.insert(op.getMatchingBlockArgument(&init));
  for (Operation &step : *op.getBlock())
    step.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (partial.contains(operand))
          partial.insert_range(step.getResults());
    });
  return partial;
}

/// The step that `op` is, if its operand `running` is a running result.
static std::optional<Step> getStep(Operation *op, unsigned running) {
  auto onlyAt = [&](unsigned operand, Step step) {
    return running == operand ? std::optional(step) : std::nullopt;
  };
  return TypeSwitch<Operation *, std::optional<Step>>(op)
      .Case<arith::AddFOp, arith::AddIOp>([](auto) { return Step::Add; })
      .Case<arith::SubFOp, arith::SubIOp>(
          [&](auto) { return onlyAt(0, Step::Add); })
      .Case([&](math::FmaOp) { return onlyAt(2, Step::AddProduct); })
      .Case<arith::MulFOp, arith::MulIOp>([](auto) { return Step::Multiply; })
      .Case<arith::MaximumFOp, arith::MaxSIOp>([](auto) { return Step::Max; })
      .Case<arith::MinimumFOp, arith::MinSIOp>([](auto) { return Step::Min; })
      .Case([](arith::MaxNumFOp) { return Step::MaxNumber; })
      .Case([](arith::MinNumFOp) { return Step::MinNumber; })
      .Default(std::nullopt);
}

/// The one kind of step among two, of which either may be none.
static std::optional<Step> unite(Step first, Step second) {
  if (first == Step::None || second == Step::None || first == second)
    return std::max(first, second);
  return std::nullopt;
}

/// The steps by which the result of `op` continues a running result, given
/// those of earlier values.
static std::optional<Step> continueSteps(Operation *op,
                                         const DenseSet<Value> &partial,
                                         const DenseMap<Value, Step> &steps) {
  SmallVector<OpOperand *> running;
  for (OpOperand &use : op->getOpOperands()) {
    if (steps.contains(use.get()))
      running.push_back(&use);
    else if (partial.contains(use.get()))
      return std::nullopt;
  }
  if (isa<arith::SelectOp>(op) && running.size() == 2)
    return unite(steps.at(running[0]->get()), steps.at(running[1]->get()));
  if (running.size() != 1)
    return std::nullopt;
  Step before = steps.at(running[0]->get());
  std::optional<Step> step = getStep(op, running[0]->getOperandNumber());
  // Two products cannot be made one term without rounding them.
  if (!step || (step == Step::AddProduct && before != Step::None))
    return std::nullopt;
  return unite(before, *step);
}

static bool isSupportedElement(Type type) {
  return isa<BFloat16Type, Float16Type, Float32Type, Float64Type>(type) ||
         llvm::any_of(ArrayRef{8, 16, 32, 64},
                      [&](int width) { return type.isSignlessInteger(width); });
}

FailureOr<Reduction> matchReduction(linalg::LinalgOp op, OpOperand &init) {
  Reduction reduction{op, &init, Step::None, {}, {}, findPartial(op), {}};
  AffineMap map = op.getMatchingIndexingMap(&init);
  for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops()))
    (map.isFunctionOfDim(loop) ? reduction.kept : reduction.reduced)
        .push_back(loop);
  if (!reduction.partial.contains(reduction.getNext()) &&
      isComputedOnce(op, init))
    return reduction;

  DenseMap<Value, Step> steps = {{reduction.getRunning(), Step::None}};
  for (Operation &step : *op.getBlock())
    if (auto kind = continueSteps(&step, reduction.partial, steps))
      steps[step.getResult(0)] = *kind;
  reduction.continuing.insert_range(llvm::make_first_range(steps));
  reduction.step = steps.lookup(reduction.getNext());

  Type element = reduction.getElementType();
  bool isNarrow =
      isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32;
  if (reduction.step == Step::None || !isSupportedElement(element) ||
      (reduction.skipsNan() && !getCoveringLoops(op, init)))
    return op->emitOpError(
        "is not a reduction that has a fixed order (N10); each result must be "
        "of bf16, f16, f32, f64 or i8 to i64, and only add, subtract, "
        "multiply by, or take the maximum or the minimum of terms that do not "
        "depend on it");
  if (isNarrow && reduction.step == Step::Multiply)
    return op->emitOpError("keeps a running product in ")
           << element << " (N2); widen its terms and its result to f32";
  // A scatter adds in f32, which rounds one term just as a narrow addition
  // does.
  bool onlyScatters = reduction.step == Step::Add && reduction.reduced.empty();
  if (isNarrow && reduction.getCombiner() == ordered::Combiner::Add &&
      !onlyScatters)
    return op->emitOpError("accumulates in ")
           << element << " (N2); run --train-upcast-accumulators";
  return reduction;
}

} // namespace halfulp::conversion
