#include "Rules.h"
#include "halfulp/Transforms/Passes.h"

namespace halfulp::train {
#define GEN_PASS_DEF_VERIFYPRECISIONPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// The first element type among the results of `op` that is not `wanted`.
static Type findOtherType(Operation *op, Type wanted) {
  for (Type type : op->getResultTypes())
    if (getElementTypeOrSelf(type) != wanted)
      return getElementTypeOrSelf(type);
  return {};
}

static LogicalResult checkAccumulator(Operation *op) {
  Type wanted = getAccumulator(op, TargetAttr::lookup(op));
  if (!wanted)
    return success();
  Type found = isa<GradientSumOp>(op) ? getWorkingType(getCommonFloatType(op))
                                      : findOtherType(op, wanted);
  if (!found || found == wanted)
    return success();
  return emitError(op->getLoc()) << "'" << op->getName() << "' accumulates in "
                                 << found << " instead of " << wanted
                                 << " (N2); run --train-upcast-accumulators";
}

static LogicalResult checkArithmetic(Operation *op) {
  Type wanted = getArithmeticType(op);
  Type found = wanted ? findOtherType(op, wanted) : Type();
  // N2 asks at least as much of an op that sums.
  if (!found || isa<AccumulatingOpInterface>(op))
    return success();
  return emitError(op->getLoc())
         << "'" << op->getName() << "' hides a rounding from " << wanted
         << " to " << found << " (N4); run --train-insert-downcasts";
}

static LogicalResult checkGradient(OpResult result) {
  Type wanted = getGradientType(result);
  if (!wanted || wanted == getFloatElementType(result))
    return success();
  return emitError(result.getLoc())
         << "'" << result.getOwner()->getName() << "' gives a gradient in "
         << getFloatElementType(result) << " for a value in " << wanted
         << " (N7); run --train-fix-output-types";
}

namespace {
struct VerifyPrecisionPass
    : train::impl::VerifyPrecisionPassBase<VerifyPrecisionPass> {
  void runOnOperation() override {
    auto require = [&](LogicalResult check) {
      if (failed(check))
        signalPassFailure();
    };
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      require(checkLowered(op, Stage::Backward));
      for (OpResult result : op->getResults())
        require(checkGradient(result));
      require(checkAccumulator(op));
      require(checkArithmetic(op));
    });
    markAllAnalysesPreserved();
  }
};
} // namespace
