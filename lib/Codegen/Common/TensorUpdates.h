// The ops of `tensor` that write elements, which the back ends do not know.

#ifndef HALFULP_LIB_CODEGEN_COMMON_TENSORUPDATES_H
#define HALFULP_LIB_CODEGEN_COMMON_TENSORUPDATES_H

#include "mlir/IR/Operation.h"

namespace halfulp::codegen {

/// Replaces an `insert`, `insert_slice`, `from_elements` or `generate` by a
/// generic that gives each element of its result, and leaves other ops alone.
void rewriteTensorUpdate(mlir::Operation *op);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_TENSORUPDATES_H
