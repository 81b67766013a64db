// Checks that each quantized layer reads, and is saved, what the table says.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_VERIFYCOPIES_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_VERIFYCOPIES_H

#include "mlir/IR/Operation.h"

namespace halfulp::train {

/// `op` may be any op. A copy that is a plain argument of its function is taken
/// on trust.
llvm::LogicalResult checkRecipe(mlir::Operation *op);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_VERIFYCOPIES_H
