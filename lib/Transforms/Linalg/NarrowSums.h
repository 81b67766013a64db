// The sums of plain linalg and scf that break N2, for the audit that reports
// them and the upcast that mends them.

#ifndef HALFULP_LIB_TRANSFORMS_LINALG_NARROWSUMS_H
#define HALFULP_LIB_TRANSFORMS_LINALG_NARROWSUMS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace halfulp::train {

struct NarrowSum {
  /// The outermost op that repeats the addition.
  mlir::Operation *op;
  /// An op within `op` that adds a term, if it has a body.
  mlir::Operation *addition;
  /// The narrowest element type that the running sum has.
  mlir::Type narrow;
  /// The element type that it should have throughout.
  mlir::Type wide;
  /// The values that must become `wide`, and the operands that must be.
  llvm::SetVector<mlir::Value> values;
  llvm::SetVector<mlir::OpOperand *> operands;
  /// Why new types cannot mend the sum, and what to do. Empty if they can.
  llvm::StringRef obstacle;
};

/// In the order of their ops.
std::vector<NarrowSum> findNarrowSums(mlir::Operation *root);

/// Emits the error for `sum`.
void reportNarrowSum(const NarrowSum &sum);

/// Reports every narrow sum below `root`, and fails if there is one.
llvm::LogicalResult reportNarrowSums(mlir::Operation *root);

/// Mends every narrow sum below `root`, or reports those that it cannot.
llvm::LogicalResult widenNarrowSums(mlir::Operation *root);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_LINALG_NARROWSUMS_H
