#include "Linalg/NarrowSums.h"
#include "Report/Origin.h"
#include "Rules.h"
#include "Stages.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace halfulp::train {
#define GEN_PASS_DEF_UPCASTACCUMULATORSPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// A gradient sum rounds to its value's type, so it widens by a contribution:
/// one of the accumulator's type makes every addition that wide.
static void widenSum(GradientSumOp sum, Type accumulator) {
  if (getWorkingType(getCommonFloatType(sum)) == accumulator)
    return;
  OpBuilder builder(sum);
  OpOperand &first = sum.getContributionsMutable()[0];
  // A cast would make a gradient of what a backward op contributes (N7).
  auto result = dyn_cast<OpResult>(first.get());
  if (result && isContribution(result))
    widenResults(result.getOwner(), accumulator);
  if (getFloatElementType(first.get()) != accumulator)
    first.set(CastOp::create(builder, locateCast(Reason::Accumulator, sum),
                             withElementType(first.get(), accumulator),
                             first.get()));
}

namespace {
struct UpcastAccumulatorsPass
    : train::impl::UpcastAccumulatorsPassBase<UpcastAccumulatorsPass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Gradient)) ||
        failed(widenNarrowSums(getOperation())))
      return signalPassFailure();
    getOperation().walk([](Operation *op) {
      Type accumulator = getAccumulator(op, TargetAttr::lookup(op));
      if (!accumulator)
        return;
      if (auto sum = dyn_cast<GradientSumOp>(op))
        widenSum(sum, accumulator);
      else
        widenResults(op, accumulator);
    });
  }
};
} // namespace
