#include "Rules.h"

#include "Report/Origin.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

bool train::followsRules(Operation *op) {
  return isa_and_present<TrainDialect>(op->getDialect()) ||
         isa<TypeRuleOpInterface, AccumulatingOpInterface, BackwardOpInterface>(
             op);
}

bool train::holdsStraightLine(Operation *op) {
  return isa<func::FuncOp, AutocastOp, BackwardOp, CustomGradientOp>(op);
}

InFlightDiagnostic train::emitViolation(Operation *op) {
  return emitError(op->getLoc()) << "'" << op->getName() << "' ";
}

bool train::isRead(OpOperand &use) {
  auto backward = dyn_cast<BackwardOpInterface>(use.getOwner());
  if (!backward)
    return !isa<tensor::DimOp>(use.getOwner());
  return llvm::any_of(backward->getResults(), [&](OpResult result) {
    return !result.use_empty() && backward.readsElements(result, use);
  });
}

Value train::skipAutocast(Value value) {
  while (auto conversion = value.getDefiningOp<AutocastOperandOp>())
    value = conversion.getInput();
  return value;
}

Value train::getDifferentiatedValue(OpResult result) {
  auto backward = dyn_cast<BackwardOpInterface>(result.getOwner());
  Value value = backward ? backward.getPrimal(result) : Value();
  // These name the value whose gradient is meant, whatever made it.
  if (!value || backward->hasTrait<RoundsExplicitly>())
    return value;
  return skipAutocast(value);
}

static bool isAddedUp(OpOperand &use) {
  auto sum = dyn_cast<GradientSumOp>(use.getOwner());
  return sum && &use != &sum.getValueMutable();
}

bool train::addsToOwnGradient(OpOperand &use) {
  if (!isAddedUp(use))
    return false;
  // If the op is not given the value, the sum says which it is.
  Value value = getDifferentiatedValue(cast<OpResult>(use.get()));
  return !value || value == cast<GradientSumOp>(use.getOwner()).getValue();
}

bool train::isContribution(OpResult result) {
  Operation *op = result.getOwner();
  Type element = getElementTypeOrSelf(result);
  return isa<BackwardOpInterface>(op) && !op->hasTrait<RoundsExplicitly>() &&
         element == getWorkingType(element) &&
         llvm::all_of(result.getUses(), isAddedUp);
}

Type train::getGradientType(OpResult result) {
  Value value = getDifferentiatedValue(result);
  return value && !isContribution(result) ? getFloatElementType(value) : Type();
}

Type train::getAccumulator(Operation *op, TargetAttr target) {
  if (auto accumulating = dyn_cast<AccumulatingOpInterface>(op))
    return target.accumulatorFor(accumulating.getTermType());
  auto sum = dyn_cast<GradientSumOp>(op);
  if (sum && sum.getContributions().size() > 1)
    return target.accumulatorFor(getCommonFloatType(op));
  return {};
}

/// Whether each floating tensor that `op` reads has the type of its result.
static bool keepsElementType(Operation *op) {
  OpResult result = op->getResult(0);
  auto backward = dyn_cast<BackwardOpInterface>(op);
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    FloatType element = getFloatElementType(operand.get());
    return !element || element == getFloatElementType(result) ||
           (backward && !backward.readsElements(result, operand));
  });
}

Type train::getArithmeticType(Operation *op) {
  if (!followsRules(op) || !isa<ShapeRuleOpInterface>(op) ||
      op->hasTrait<RoundsExplicitly>() ||
      isa<AccumulatingOpInterface, CastLikeOp>(op) ||
      !getFloatElementType(op->getResult(0)) ||
      (op->hasTrait<MovesElements>() && keepsElementType(op)))
    return {};
  return getWorkingType(getCommonFloatType(op));
}

bool train::hasFastMathFlags(Operation *op) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  return flagged && flagged.getFastMathFlagsAttr() &&
         flagged.getFastMathFlagsAttr().getValue() !=
             arith::FastMathFlags::none;
}

/// Whether `use` hands a statistic to a backward op, which takes it unrounded.
static bool carriesStatistic(OpOperand &use) {
  auto forward = use.get().getDefiningOp<AccumulatingOpInterface>();
  auto backward = dyn_cast<BackwardOpInterface>(use.getOwner());
  if (!forward || !backward || !isa<AccumulatingOpInterface>(use.getOwner()) ||
      !llvm::is_contained(forward.getStatistics(), use.get()))
    return false;
  return llvm::none_of(backward->getResults(), [&](OpResult result) {
    return backward.getPrimal(result) == use.get();
  });
}

/// Whether `use` takes its value unrounded (N8), whatever type that is written
/// with.
static bool staysWide(OpOperand &use) {
  auto result = cast<OpResult>(use.get());
  if (!isa<BackwardOpInterface>(result.getOwner()))
    return carriesStatistic(use);
  // What has its value's type and goes on to another value, as through a
  // residual addition, is a whole gradient.
  return addsToOwnGradient(use) ||
         (isContribution(result) &&
          getFloatElementType(result) !=
              getFloatElementType(getDifferentiatedValue(result)));
}

void train::widenResults(Operation *op, Type wide) {
  OpBuilder builder(op->getContext());
  builder.setInsertionPointAfter(op);
  for (OpResult result : op->getResults()) {
    Type old = result.getType();
    // Positions that an op gives beside its floating results are not sums.
    if (getElementTypeOrSelf(old) == wide ||
        (isa<FloatType>(wide) && !getFloatElementType(result)))
      continue;
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : result.getUses())
      if (!staysWide(use))
        uses.push_back(&use);
    result.setType(withElementType(result, wide));
    if (uses.empty())
      continue;
    Value rounded;
    if (Value value = getDifferentiatedValue(result))
      rounded =
          GradientSumOp::create(builder, op->getLoc(), old, value, result);
    else
      rounded =
          CastOp::create(builder, locateCast(Reason::Result, op), old, result);
    for (OpOperand *use : uses)
      use->set(rounded);
  }
}
