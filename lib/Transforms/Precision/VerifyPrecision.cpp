#include "Linalg/NarrowSums.h"
#include "Recipes/VerifyCopies.h"
#include "Rules.h"
#include "Stages.h"
#include "halfulp/Transforms/Passes.h"

namespace halfulp::train {
#define GEN_PASS_DEF_VERIFYPRECISIONPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// The first element type among the results of `op` that is not `wanted`.
/// Positions that an op gives beside its floating results do not count.
static Type findOtherType(Operation *op, Type wanted) {
  for (Value result : op->getResults())
    if (getElementTypeOrSelf(result) != wanted &&
        (!isa<FloatType>(wanted) || getFloatElementType(result)))
      return getElementTypeOrSelf(result);
  return {};
}

static LogicalResult checkAccumulator(Operation *op) {
  Type wanted = getAccumulator(op, TargetAttr::lookup(op));
  if (!wanted)
    return success();
  bool isGradientSum = isa<GradientSumOp>(op);
  Type found = isGradientSum ? getWorkingType(getCommonFloatType(op))
                             : findOtherType(op, wanted);
  if (!found || found == wanted)
    return success();
  return emitViolation(op) << "accumulates in " << found << " instead of "
                           << wanted << (isGradientSum ? " (N2, N8)" : " (N2)")
                           << "; run --train-upcast-accumulators";
}

static LogicalResult checkArithmetic(Operation *op) {
  Type wanted = getArithmeticType(op);
  Type found = wanted ? findOtherType(op, wanted) : Type();
  if (!found)
    return success();
  return emitViolation(op) << "hides a rounding from " << wanted << " to "
                           << found
                           << " (N3, N4); run --train-insert-downcasts";
}

static LogicalResult checkFlags(Operation *op) {
  if (!hasFastMathFlags(op))
    return success();
  return emitViolation(op)
         << "has fast-math flags, which let its roundings change "
            "(N4); run --train-insert-downcasts";
}

/// Says which result is meant, if there is a choice.
static std::string describe(OpResult result) {
  if (result.getOwner()->getNumResults() == 1)
    return "";
  return ", as result " + std::to_string(result.getResultNumber());
}

static LogicalResult checkGradient(OpResult result) {
  Type wanted = getGradientType(result);
  if (!wanted || wanted == getFloatElementType(result))
    return success();
  return emitViolation(result.getOwner())
         << "gives a gradient in " << getFloatElementType(result)
         << " for a value in " << wanted << describe(result)
         << " (N7); run --train-fix-output-types";
}

static LogicalResult checkContribution(OpResult result) {
  Operation *op = result.getOwner();
  if (!isa<BackwardOpInterface>(op) || op->hasTrait<RoundsExplicitly>())
    return success();
  Type accumulator = getAccumulator(op, TargetAttr::lookup(op));
  Type wanted = accumulator ? accumulator : getArithmeticType(op);
  if (!wanted || wanted == getFloatElementType(result) ||
      llvm::none_of(result.getUses(), addsToOwnGradient))
    return success();
  return emitViolation(op) << "rounds a contribution to "
                           << getFloatElementType(result)
                           << " before it is added up" << describe(result)
                           << " (N8); run --train-"
                           << (accumulator ? "upcast-accumulators"
                                           : "insert-downcasts");
}

static LogicalResult checkSaved(func::FuncOp function, BlockArgument argument) {
  unsigned index = argument.getArgNumber();
  if (!argument.use_empty() || !function.getArgAttr(index, SavedAttr::kName))
    return success();
  return emitError(argument.getLoc())
         << "argument " << index << " of @" << function.getName()
         << " is saved, but no gradient needs it (N9); remove it";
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
      for (OpResult result : op->getResults()) {
        require(checkGradient(result));
        require(checkContribution(result));
      }
      require(checkAccumulator(op));
      require(checkArithmetic(op));
      require(checkFlags(op));
      if (auto function = dyn_cast<func::FuncOp>(op))
        for (BlockArgument argument : function.getArguments())
          require(checkSaved(function, argument));
    });
    require(reportWrongCopies(getOperation()));
    require(reportNarrowSums(getOperation()));
    markAllAnalysesPreserved();
  }
};
} // namespace
