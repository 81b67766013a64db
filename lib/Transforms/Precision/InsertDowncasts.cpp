#include "Rules.h"
#include "Stages.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Dominance.h"

namespace halfulp::train {
#define GEN_PASS_DEF_INSERTDOWNCASTSPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// With gradients expanded, only the conversion is left of these ops' meanings.
static void simplifyConversions(ModuleOp module) {
  DominanceInfo dominance;
  DenseMap<std::pair<Value, Type>, Value> casts;
  module.walk([&](Operation *op) {
    if (!isa<CastOp, AutocastOperandOp, StopGradientOp>(op))
      return;
    Value input = op->getOperand(0), result = op->getResult(0);
    Value replacement = input;
    if (input.getType() != result.getType()) {
      Value &shared = casts[{input, result.getType()}];
      if (!shared || !dominance.properlyDominates(shared, op)) {
        OpBuilder builder(op);
        shared = isa<CastOp>(op) ? result
                                 : CastOp::create(builder, op->getLoc(),
                                                  result.getType(), input);
      }
      replacement = shared;
    }
    if (replacement == result)
      return;
    result.replaceAllUsesWith(replacement);
    op->erase();
  });
}

namespace {
struct InsertDowncastsPass
    : train::impl::InsertDowncastsPassBase<InsertDowncastsPass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Gradient)))
      return signalPassFailure();
    getOperation().walk([](Operation *op) {
      if (Type wide = getArithmeticType(op))
        widenResults(op, wide);
      if (hasFastMathFlags(op))
        op->setAttr(
            cast<arith::ArithFastMathInterface>(op).getFastMathAttrName(),
            arith::FastMathFlagsAttr::get(op->getContext(),
                                          arith::FastMathFlags::none));
    });
    simplifyConversions(getOperation());
  }
};
} // namespace
