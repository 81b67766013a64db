#include "Rules.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

LogicalResult
train::forEachFunction(ModuleOp module,
                       function_ref<LogicalResult(func::FuncOp)> transform) {
  SmallVector<func::FuncOp> functions;
  module.walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (!function.isExternal())
      functions.push_back(function);
    return WalkResult::skip();
  });
  return success(llvm::all_of(functions, [&](func::FuncOp function) {
    return succeeded(transform(function));
  }));
}

LogicalResult train::checkStraightLine(Operation *op) {
  if (!isa_and_present<TrainDialect>(op->getDialect()))
    return success();
  Operation *parent = op->getParentOp();
  if (isa<func::FuncOp, AutocastOp, BackwardOp>(parent) &&
      op->getParentRegion()->hasOneBlock())
    return success();
  if (isa<ModuleOp>(parent))
    return op->emitOpError("must be in a function");
  return op->emitOpError("is under control flow in '")
         << parent->getName()
         << "', which is not supported; unroll a loop, and choose between "
            "tensors with train.select";
}

LogicalResult train::checkLowered(Operation *op, Stage stage) {
  if (isa<AutocastOp>(op))
    return op->emitOpError("has not been applied to its body (N5); run "
                           "--train-lower-autocast");
  if (stage >= Stage::Gradient && isa<GradientOp>(op))
    return op->emitOpError("has not been expanded (N8); run "
                           "--train-differentiate");
  if (stage >= Stage::Downcasts && isa<AutocastOperandOp, StopGradientOp>(op))
    return op->emitOpError("has no place once roundings are explicit (N4); run "
                           "--train-insert-downcasts");
  if (stage >= Stage::Backward && isa<BackwardOp>(op))
    return op->emitOpError("does not say what is saved for it (N9); run "
                           "--train-select-saved-operands");
  return success();
}

LogicalResult train::requireStage(ModuleOp module, Stage stage) {
  WalkResult walk = module.walk<WalkOrder::PreOrder>(
      [&](Operation *op) { return WalkResult(checkLowered(op, stage)); });
  return failure(walk.wasInterrupted());
}

bool train::isContribution(OpResult result) {
  Operation *op = result.getOwner();
  if (!isa<BackwardOpInterface>(op) || op->hasTrait<RoundsExplicitly>())
    return false;
  return llvm::all_of(result.getUses(), [](OpOperand &use) {
    auto sum = dyn_cast<GradientSumOp>(use.getOwner());
    return sum && &use != &sum.getValueMutable();
  });
}

Type train::getGradientType(OpResult result) {
  auto backward = dyn_cast<BackwardOpInterface>(result.getOwner());
  if (!backward || isContribution(result))
    return {};
  return getFloatElementType(backward.getPrimal(result));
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
  if (!isa_and_present<TrainDialect>(op->getDialect()) ||
      !isa<ShapeRuleOpInterface>(op) || op->hasTrait<RoundsExplicitly>() ||
      !getFloatElementType(op->getResult(0)) ||
      (op->hasTrait<MovesElements>() && keepsElementType(op)))
    return {};
  return getWorkingType(getCommonFloatType(op));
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

void train::widenResults(Operation *op, Type wide) {
  OpBuilder builder(op->getContext());
  builder.setInsertionPointAfter(op);
  auto backward = dyn_cast<BackwardOpInterface>(op);
  for (OpResult result : op->getResults()) {
    Type old = result.getType();
    result.setType(withElementType(result, wide));
    if (result.getType() == old || isContribution(result))
      continue;
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : result.getUses())
      if (!carriesStatistic(use))
        uses.push_back(&use);
    if (uses.empty())
      continue;
    Value rounded;
    if (backward)
      rounded = GradientSumOp::create(builder, op->getLoc(), old,
                                      backward.getPrimal(result), result);
    else
      rounded = CastOp::create(builder, op->getLoc(), old, result);
    for (OpOperand *use : uses)
      use->set(rounded);
  }
}
