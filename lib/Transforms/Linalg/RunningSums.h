// Finds sums by what code does, whichever ops it does that with.

#ifndef HALFULP_LIB_TRANSFORMS_LINALG_RUNNINGSUMS_H
#define HALFULP_LIB_TRANSFORMS_LINALG_RUNNINGSUMS_H

#include "ValueFlow.h"
#include "llvm/ADT/SetVector.h"

namespace halfulp::train {

struct RunningSum {
  /// The values that hold the sum so far.
  llvm::SetVector<mlir::Value> values;
  /// An op that adds a term to it, unless the op that sums has no body.
  mlir::Operation *addition = nullptr;
};

/// The sums that `op` makes of more than one term: by its own loop, or at once.
llvm::SmallVector<RunningSum> findRunningSums(const ValueFlow &flows,
                                              mlir::Operation *op);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_LINALG_RUNNINGSUMS_H
