// Rewrites an op among ops that have no shape rules.

#ifndef HALFULP_LIB_CONVERSION_REPLACEOP_H
#define HALFULP_LIB_CONVERSION_REPLACEOP_H

#include "TensorBuilder.h"

namespace halfulp::conversion {

/// Replaces `op` by the tensors that `build` gives for its results. The builder
/// knows the sizes of the operands from the ops that made them, so that it need
/// not ask an intermediate tensor for one.
void replaceOp(mlir::Operation *op,
               llvm::function_ref<Values(TensorBuilder &)> build);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_REPLACEOP_H
