#include "InlineCalls.h"
#include "Retyper.h"
#include "Rules.h"
#include "Stages.h"
#include "halfulp/Transforms/Passes.h"

namespace halfulp::train {
#define GEN_PASS_DEF_FIXOUTPUTTYPESPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// Makes `result` a contribution to the gradient of `value`, which its op reads
/// through autocast's casts. Later those look like the user's, and only the sum
/// tells whose gradient this is.
static void contributeTo(Value value, OpResult result, Retyper &retyper) {
  OpBuilder builder(result.getContext());
  builder.setInsertionPointAfterValue(result);
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : result.getUses())
    if (!addsToOwnGradient(use))
      uses.push_back(&use);
  if (!uses.empty()) {
    Value sum = GradientSumOp::create(builder, result.getLoc(),
                                      result.getType(), value, result);
    for (OpOperand *use : uses)
      use->set(sum);
    retyper.setElementType(sum, getFloatElementType(value));
  }
  retyper.setElementType(result, getWorkingType(value.getType()));
}

static void fixResults(BackwardOpInterface op, Retyper &retyper) {
  for (OpResult result : op->getResults()) {
    Type element = getGradientType(result);
    if (!element)
      continue;
    if (Value value = getDifferentiatedValue(result);
        value != op.getPrimal(result))
      contributeTo(value, result, retyper);
    else
      retyper.setElementType(result, element);
  }
}

static LogicalResult fixFunction(func::FuncOp function) {
  Retyper retyper(function);
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    retyper.update(op);
    if (auto backward = dyn_cast<BackwardOpInterface>(op))
      fixResults(backward, retyper);
  });
  return retyper.finish();
}

namespace {
struct FixOutputTypesPass
    : train::impl::FixOutputTypesPassBase<FixOutputTypesPass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Autocast)) ||
        failed(inlineCallsFor<BackwardOpInterface>(getOperation())) ||
        failed(forEachFunction(getOperation(), fixFunction)))
      signalPassFailure();
  }
};
} // namespace
