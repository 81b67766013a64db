#include "Autocast/RegionRecipe.h"
#include "Autocast/Scope.h"
#include "InlineCalls.h"
#include "Retyper.h"
#include "Stages.h"
#include "halfulp/Transforms/Passes.h"

namespace halfulp::train {
#define GEN_PASS_DEF_LOWERAUTOCASTPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static bool isConvertible(OpOperand &operand) {
  FloatType element = getFloatElementType(operand.get());
  auto forward = dyn_cast<AutocastOpInterface>(operand.getOwner());
  auto backward = dyn_cast<BackwardOpInterface>(operand.getOwner());
  return element && !element.isF64() &&
         !(forward && forward.isState(operand)) &&
         !(backward && backward.isStatistic(operand));
}

/// Converts the operands of `op` as its class asks, and types its result by
/// them.
static LogicalResult applyPolicy(Operation *op, const Scope &scope,
                                 Retyper &retyper) {
  AutocastClass autocastClass = scope.classify(op);
  // An op that is edited to follow may be written in its old class's type.
  if (autocastClass == AutocastClass::Follow &&
      !scope.edits.contains(op->getName()))
    return success();
  SmallVector<OpOperand *> eligible;
  FloatType widest;
  for (OpOperand &operand : op->getOpOperands()) {
    if (isConvertible(operand)) {
      eligible.push_back(&operand);
      widest = promote(widest, getFloatElementType(operand.get()));
    }
  }
  if (eligible.empty())
    return success();

  Type converted = widest;
  Reason reason = Reason::AutocastPromote;
  if (autocastClass == AutocastClass::Low) {
    converted = scope.dtype;
    reason = Reason::AutocastLow;
  } else if (autocastClass == AutocastClass::F32) {
    converted = Float32Type::get(op->getContext());
    reason = Reason::AutocastF32;
  }
  if (autocastClass != AutocastClass::Follow)
    for (OpOperand *operand : eligible)
      retyper.convertOperand(*operand, converted, reason);

  // A gradient has the type of its value, whatever its op reads (N7).
  if (isa<BackwardOpInterface>(op))
    return success();
  auto rule = dyn_cast<TypeRuleOpInterface>(op);
  if (!rule)
    return op->emitOpError("has an autocast class, but its type cannot follow "
                           "its operands' (N5); give it TypeRuleOpInterface");
  FloatType declared = getFloatElementType(op->getResult(0));
  FloatType promoted = promoteOperands(rule.getPromotedOperands());
  if (declared && promoted && !declared.isF64())
    retyper.setElementType(op->getResult(0), promoted);
  return success();
}

static void lowerCastLike(CastLikeOp op, Retyper &retyper) {
  OpBuilder builder(op);
  Value converted;
  if (op.getAsOperand())
    converted = AutocastOperandOp::create(builder, op.getLoc(), op.getType(),
                                          op.getInput());
  else
    converted =
        CastOp::create(builder, op.getLoc(), op.getType(), op.getInput());
  op.replaceAllUsesWith(converted);
  retyper.setElementType(converted, promoteOperands(op.getModels()));
  op.erase();
}

static LogicalResult lowerBlock(Block &block, const Scope &scope,
                                Retyper &retyper);

static LogicalResult lowerRegion(AutocastOp region, Retyper &retyper) {
  FailureOr<Scope> scope = Scope::read(region);
  Block &body = *region.getBody();
  if (failed(scope) || failed(lowerBlock(body, *scope, retyper)))
    return failure();
  region->replaceAllUsesWith(body.getTerminator()->getOperands());
  body.getTerminator()->erase();
  region->getBlock()->getOperations().splice(region->getIterator(),
                                             body.getOperations());
  region.erase();
  return success();
}

static LogicalResult lowerBlock(Block &block, const Scope &scope,
                                Retyper &retyper) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto region = dyn_cast<AutocastOp>(op)) {
      if (failed(lowerRegion(region, retyper)))
        return failure();
      continue;
    }
    if (auto conversion = dyn_cast<CastLikeOp>(op)) {
      lowerCastLike(conversion, retyper);
      continue;
    }
    if (auto layer = dyn_cast<LayerOpInterface>(op);
        layer && scope.recipe && failed(giveRecipe(layer, scope.recipe)))
      return failure();
    if (scope.dtype && failed(applyPolicy(&op, scope, retyper)))
      return failure();
    retyper.update(&op);
    if (scope.recastsOutputs && op.hasTrait<RecastsOutput>() &&
        getFloatElementType(op.getResult(0)) == scope.dtype)
      retyper.convertResult(op.getResult(0), Float32Type::get(op.getContext()));
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        if (failed(lowerBlock(nested, scope, retyper)))
          return failure();
  }
  return success();
}

static LogicalResult lowerFunction(func::FuncOp function) {
  Retyper retyper(function);
  for (Block &block : function)
    if (failed(lowerBlock(block, Scope(), retyper)))
      return failure();
  return retyper.finish();
}

namespace {
struct LowerAutocastPass
    : train::impl::LowerAutocastPassBase<LowerAutocastPass> {
  void runOnOperation() override {
    if (failed(inlineCallsFor<AutocastOp, CastLikeOp>(getOperation())) ||
        failed(forEachFunction(getOperation(), lowerFunction)))
      signalPassFailure();
  }
};
} // namespace
