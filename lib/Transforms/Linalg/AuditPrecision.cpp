#include "NarrowSums.h"
#include "Revisits.h"
#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Transforms/Passes.h"

namespace halfulp::train {
#define GEN_PASS_DEF_AUDITPRECISIONPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// An integer sum wraps to the same bits however wide it is kept on the way. So
/// only another result type would help, and that is the author's to choose.
static void warnOfWrapping(linalg::LinalgOp op) {
  for (OpOperand &init : op.getDpsInitsMutable()) {
    BlockArgument running = op.getMatchingBlockArgument(&init);
    auto addition =
        op.getMatchingYieldValue(&init)->get().getDefiningOp<arith::AddIOp>();
    auto type = dyn_cast<IntegerType>(running.getType());
    if (!addition || !type || type.getWidth() >= 32 ||
        !llvm::is_contained(addition->getOperands(), running) ||
        !revisitsElements(op, init))
      continue;
    Value term = addition->getOperand(addition.getLhs() == running ? 1 : 0);
    if (term.getDefiningOp<arith::MulIOp>())
      emitWarning(op.getLoc())
          << "'" << op->getName() << "' sums products in " << type
          << ", where they wrap (N2); give it a result of 'i32'";
  }
}

namespace {
struct AuditPrecisionPass
    : train::impl::AuditPrecisionPassBase<AuditPrecisionPass> {
  void runOnOperation() override {
    getOperation().walk(warnOfWrapping);
    if (failed(reportNarrowSums(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
