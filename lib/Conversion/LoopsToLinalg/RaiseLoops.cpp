#include "Nest.h"
#include "halfulp/Conversion/Passes.h"
#include "halfulp/Support/AffineMaps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"

using namespace mlir;

namespace halfulp {
#define GEN_PASS_DEF_RAISELOOPSPASS
#include "halfulp/Conversion/Passes.h.inc"
} // namespace halfulp

using namespace halfulp;
using namespace halfulp::conversion;

/// Whether `root` is a loop, holds one, or has a body that branches.
static bool isNest(Operation *root) {
  return root
      ->walk([&](Operation *op) {
        bool branches = isa<scf::IfOp>(op) && isa<linalg::LinalgOp>(root);
        return branches || isa<LoopLikeOpInterface>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult raiseNest(Operation *root) {
  Nest nest(root);
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if ((!op->getNumRegions() || isa<linalg::LinalgOp>(op)) &&
        !isMemoryEffectFree(op))
      nest.refuse(op->getLoc(), "this op has an effect");
    else if (hasBadDivisor(op))
      nest.refuse(op->getLoc(), "this map's divisor is not positive");
    else if (op->getNumRegions() && !isa<linalg::LinalgOp, scf::ForOp>(op) &&
             (op == root || !isa<scf::IfOp>(op)))
      nest.refuse(op->getLoc(), "only scf.for, a scf.while that counts and "
                                "whose counter is not read after it, and "
                                "scf.if and linalg ops within them are known");
  });
  for (OpResult result : root->getResults()) {
    if (!result.getType().isIntOrIndexOrFloat() &&
        !isa<RankedTensorType>(result.getType()))
      nest.refuse(root->getLoc(), "it carries what is neither a scalar nor a "
                                  "ranked tensor");
    if (nest.isRefused() || result.use_empty())
      continue;
    Value raised = nest.raise(result);
    if (!isa<TensorType>(result.getType())) {
      OpBuilder builder(root);
      raised = tensor::ExtractOp::create(builder, root->getLoc(), raised,
                                         ValueRange());
    }
    result.replaceAllUsesWith(raised);
  }
  if (nest.isRefused())
    return failure();
  root->erase();
  return success();
}

/// Upstream's uplift gives such a reader the counter's last value, and not the
/// one that ends the loop.
static bool isCounterReadAfter(scf::WhileOp loop) {
  scf::ConditionOp end = loop.getConditionOp();
  Operation *test = end.getCondition().getDefiningOp();
  return test && llvm::any_of(loop.getResults(), [&](OpResult result) {
           return !result.use_empty() &&
                  llvm::is_contained(test->getOperands(),
                                     end.getArgs()[result.getResultNumber()]);
         });
}

namespace {
struct RaiseLoopsPass : halfulp::impl::RaiseLoopsPassBase<RaiseLoopsPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](scf::WhileOp loop) {
      rewriter.setInsertionPoint(loop);
      if (!isCounterReadAfter(loop))
        (void)scf::upliftWhileToForLoop(rewriter, loop);
    });
    getOperation().walk([&](func::FuncOp function) {
      for (Operation &op : llvm::make_early_inc_range(function.getOps()))
        if (isNest(&op) && failed(raiseNest(&op)))
          signalPassFailure();
    });
  }
};
} // namespace
