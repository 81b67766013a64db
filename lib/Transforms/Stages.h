// How a pass of legalization checks that its turn has come, and finds its work.

#ifndef HALFULP_LIB_TRANSFORMS_STAGES_H
#define HALFULP_LIB_TRANSFORMS_STAGES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp::train {

/// The kinds of op that legalization removes, in the order in which it does.
enum class Stage { Autocast, Gradient, Downcasts, Backward };

/// Reports `op` if it should be gone by the end of `stage`.
llvm::LogicalResult checkLowered(mlir::Operation *op, Stage stage);
/// The same for all ops in `module`, up to the first failure.
llvm::LogicalResult requireStage(mlir::ModuleOp module, Stage stage);

/// Whether any op in `module` is one of `Ops`.
template <typename... Ops>
bool holdsAny(mlir::ModuleOp module) {
  mlir::WalkResult search = module.walk([](mlir::Operation *op) {
    return mlir::isa<Ops...>(op) ? mlir::WalkResult::interrupt()
                                 : mlir::WalkResult::advance();
  });
  return search.wasInterrupted();
}

/// Runs `transform` on each function that has a body, up to a failure.
llvm::LogicalResult forEachFunction(
    mlir::ModuleOp module,
    llvm::function_ref<llvm::LogicalResult(mlir::func::FuncOp)> transform);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_STAGES_H
