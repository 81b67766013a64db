#include "halfulp/Codegen/NVVM/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace halfulp::nvvm {

#define GEN_PASS_DEF_CHECKGPUMATHPASS
#include "halfulp/Codegen/NVVM/Passes.h.inc"

/// Whether `op` is an f64 function that PTX has no exact instructions for.
static bool needsLibdevice(Operation *op) {
  if (!isa_and_present<math::MathDialect>(op->getDialect()))
    return false;
  return getElementTypeOrSelf(op->getResult(0)).isF64() &&
         !isa<math::AbsFOp, math::CeilOp, math::ClampFOp, math::CopySignOp,
              math::FloorOp, math::FmaOp, math::RoundEvenOp, math::RoundOp,
              math::SqrtOp, math::TruncOp>(op);
}

namespace {
struct CheckGpuMathPass : impl::CheckGpuMathPassBase<CheckGpuMathPass> {
  void runOnOperation() override {
    // One error is enough: a kernel repeats each op of the user's many times.
    WalkResult checked = getOperation()->walk([](Operation *op) -> WalkResult {
      if (!needsLibdevice(op))
        return WalkResult::advance();
      return emitError(op->getLoc()) << "a GPU has no '" << op->getName()
                                     << "' on f64; compute it from other "
                                        "functions, or compile for the CPU";
    });
    if (checked.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace halfulp::nvvm
