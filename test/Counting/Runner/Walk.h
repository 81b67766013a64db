// Walks the ops of the train dialect for one that sums but has no case.

#ifndef HALFULP_TEST_COUNTING_RUNNER_WALK_H
#define HALFULP_TEST_COUNTING_RUNNER_WALK_H

#include "mlir/IR/BuiltinOps.h"

namespace halfulp::counting {

/// Lowers every op of `cases` and `samples` alone, and its gradients too. Fails
/// on a registered op that is in neither, on one whose lowering sums though it
/// does not say so, and on one that sums but has no case.
llvm::LogicalResult walkOps(mlir::MLIRContext &context,
                            llvm::ArrayRef<mlir::ModuleOp> cases,
                            llvm::ArrayRef<mlir::ModuleOp> samples);

} // namespace halfulp::counting

#endif // HALFULP_TEST_COUNTING_RUNNER_WALK_H
