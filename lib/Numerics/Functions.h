// The ops that would call the platform's library, and that Halfulp defines.

#ifndef HALFULP_LIB_NUMERICS_FUNCTIONS_H
#define HALFULP_LIB_NUMERICS_FUNCTIONS_H

#include "Emitted.h"

namespace halfulp::numerics {

bool hasExpansion(mlir::Operation *op);

/// Builds the expansion of `op` on `operands`, which are f32 or f64.
mlir::Value expandFunction(Emitter &emitter, mlir::Operation *op,
                           mlir::ValueRange operands);

} // namespace halfulp::numerics

#endif // HALFULP_LIB_NUMERICS_FUNCTIONS_H
