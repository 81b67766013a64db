// Checks that each quantized layer reads, and is saved, what the table says.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_VERIFYCOPIES_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_VERIFYCOPIES_H

#include "mlir/IR/BuiltinOps.h"

namespace halfulp::train {

/// Reports each op that does not. A copy that is a plain argument of its
/// function is taken on trust.
llvm::LogicalResult reportWrongCopies(mlir::ModuleOp module);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_VERIFYCOPIES_H
