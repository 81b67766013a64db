// The arithmetic that --train-expand-arithmetic takes.

#ifndef HALFULP_LIB_NUMERICS_SUPPORTED_H
#define HALFULP_LIB_NUMERICS_SUPPORTED_H

#include "mlir/IR/Operation.h"

namespace halfulp::numerics {

/// Whether the elements of `type` are bf16 or f16.
bool isNarrow(mlir::Type type);
/// Whether they are one of the 8-bit floats that can be widened.
bool isByteFloat(mlir::Type type);

/// Whether `op` is of `arith` or `math`.
bool isArithmetic(mlir::Operation *op);
/// Whether `op` computes with a float, and does not merely move its bits.
bool computesWithFloats(mlir::Operation *op);

/// Reports such an op if it cannot have the same bits on every target.
llvm::LogicalResult checkSupported(mlir::Operation *op);

} // namespace halfulp::numerics

#endif // HALFULP_LIB_NUMERICS_SUPPORTED_H
