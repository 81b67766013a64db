// The limits on what inlining may make of a function.

#ifndef HALFULP_LIB_TRANSFORMS_CALLEXPANSION_H
#define HALFULP_LIB_TRANSFORMS_CALLEXPANSION_H

#include "mlir/IR/BuiltinOps.h"

namespace halfulp::train {

/// Reports a call that would take too much stack or memory to inline.
llvm::LogicalResult checkCallExpansion(mlir::ModuleOp module);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_CALLEXPANSION_H
