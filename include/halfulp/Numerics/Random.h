// Counted random numbers (N12) in IR.

#ifndef HALFULP_NUMERICS_RANDOM_H
#define HALFULP_NUMERICS_RANDOM_H

#include "mlir/IR/Builders.h"

namespace halfulp::numerics {

/// Builds `randomBits` of Philox.h from `arith` ops. `seed` and `index` are
/// both i64, or both vectors of i64; the result is i32 of the same shape.
mlir::Value buildRandomBits(mlir::OpBuilder &builder, mlir::Location location,
                            mlir::Value seed, uint32_t stream,
                            mlir::Value index);

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_RANDOM_H
