// Cleaning up without the canonicalizer.

#ifndef HALFULP_SUPPORT_DEADOPS_H
#define HALFULP_SUPPORT_DEADOPS_H

#include "mlir/IR/Operation.h"

namespace halfulp {

/// Erases the unused ops without effects in `root`. Unlike the greedy driver it
/// folds nothing, which could merge roundings (N4).
void eraseDeadOps(mlir::Operation *root);

} // namespace halfulp

#endif // HALFULP_SUPPORT_DEADOPS_H
