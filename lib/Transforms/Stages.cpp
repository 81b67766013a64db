#include "Stages.h"

#include "halfulp/Dialect/Train/Precision.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

LogicalResult train::checkLowered(Operation *op, Stage stage) {
  if (auto region = dyn_cast<AutocastOp>(op))
    return op->emitOpError("has not been applied to its body (")
           << (region.getRecastOutputs() ? "N5, N6" : "N5")
           << "); run --train-lower-autocast";
  if (isa<CastLikeOp>(op))
    return op->emitOpError("has not been given its type (N5); run "
                           "--train-lower-autocast");
  if (stage >= Stage::Gradient && isa<GradientOp, CustomGradientOp>(op))
    return op->emitOpError("has not been expanded (N8); run "
                           "--train-differentiate");
  if (stage >= Stage::Downcasts && isa<AutocastOperandOp, StopGradientOp>(op))
    return op->emitOpError("has no place once roundings are explicit (N4); run "
                           "--train-insert-downcasts");
  if (stage >= Stage::Backward &&
      isa<BackwardOp, CheckpointOp, EndCheckpointOp>(op))
    return op->emitOpError("does not say what is saved for it (N9); run "
                           "--train-select-saved-operands");
  return success();
}

LogicalResult train::requireStage(ModuleOp module, Stage stage) {
  WalkResult walk = module.walk<WalkOrder::PreOrder>(
      [&](Operation *op) { return WalkResult(checkLowered(op, stage)); });
  return failure(walk.wasInterrupted());
}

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
