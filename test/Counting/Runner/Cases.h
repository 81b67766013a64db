// A counting case is a function named after its op, whose arguments and results
// say what they hold. docs/adding-an-op.md describes the format.

#ifndef HALFULP_TEST_COUNTING_RUNNER_CASES_H
#define HALFULP_TEST_COUNTING_RUNNER_CASES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp::counting {

/// `train.sum` for the cases `@sum` and `@sum.f16`.
mlir::OperationName getOpUnderTest(mlir::func::FuncOp function);

/// Checks that each case gives its results on every executor, and that it gives
/// others once its op cannot count.
llvm::LogicalResult runCases(mlir::ModuleOp module);

} // namespace halfulp::counting

#endif // HALFULP_TEST_COUNTING_RUNNER_CASES_H
