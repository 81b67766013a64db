// Finds where a program sums by looking at its lowering, whatever its ops
// claim.

#ifndef HALFULP_TEST_COUNTING_RUNNER_SUMS_H
#define HALFULP_TEST_COUNTING_RUNNER_SUMS_H

#include "mlir/IR/BuiltinOps.h"

namespace halfulp::counting {

struct Sum {
  /// The result of an ordered op, or of one of many additions.
  mlir::OpResult value;
  /// The op of the legal form that it was lowered from.
  mlir::OperationName origin;
};

/// Whether legalization gives ops of this name an accumulator (N2).
bool declaresSum(mlir::OperationName name);

/// Legalizes `module` and lowers it to linalg, in place.
mlir::FailureOr<llvm::SmallVector<Sum>> lowerAndFindSums(mlir::ModuleOp module);

/// Makes a sum stop at ±`limit`, as one of ones does in a narrow type.
void stall(const Sum &sum, double limit);

} // namespace halfulp::counting

#endif // HALFULP_TEST_COUNTING_RUNNER_SUMS_H
