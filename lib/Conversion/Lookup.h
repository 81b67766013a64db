// Steps of the ops that reach elements at positions that are data.

#ifndef HALFULP_LIB_CONVERSION_LOOKUP_H
#define HALFULP_LIB_CONVERSION_LOOKUP_H

#include "TensorBuilder.h"

namespace halfulp::conversion {

/// Makes it an error, which names the op, if `condition` does not hold.
void require(TensorBuilder &builder, Scalar condition,
             const llvm::Twine &complaint);

/// Checks that the i64 `index` is in `[0, extent)` (N13) unless it is
/// `ignored`, and gives it, or 0 where it is not in range.
///
/// Check indices in a generic of their own shape, so that a row's index is
/// checked once and not for each of its elements.
Scalar checkIndex(TensorBuilder &builder, Scalar index, Extent extent,
                  std::optional<Scalar> ignored = std::nullopt);

/// Reads `input` at `positions`, a checked i64 tensor for each leading
/// dimension. They broadcast to the leading dimensions of `shape`.
mlir::Value gather(TensorBuilder &builder, mlir::Value input,
                   mlir::ValueRange positions, llvm::ArrayRef<Extent> shape);

/// The element of `matrix` in the point's last column and in `row`, an i64. A
/// negative one reads row 0.
Scalar readRow(TensorBuilder &builder, Point &at, mlir::Value matrix,
               Scalar row);

/// An `ordered.scatter` into `rows` rows. `start` may be null.
mlir::Value scatter(TensorBuilder &builder, ordered::Combiner combiner,
                    mlir::Value destinations, mlir::Value updates, Extent rows,
                    mlir::Value start = {});

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_LOOKUP_H
