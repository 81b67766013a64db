// Checks for the reads of plain linalg, which upstream leaves undefined when
// they are out of range.

#ifndef HALFULP_LIB_CONVERSION_BOUNDS_H
#define HALFULP_LIB_CONVERSION_BOUNDS_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace halfulp::conversion {

/// Makes an index of `read` that is out of range an error, which names `blamed`
/// (N13).
void checkBounds(mlir::tensor::ExtractOp read, mlir::Operation *blamed);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_BOUNDS_H
