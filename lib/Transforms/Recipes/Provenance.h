// Where a quantized layer's operands come from, also across a saved argument.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_PROVENANCE_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_PROVENANCE_H

#include "halfulp/Dialect/Train/Quantize.h"

namespace halfulp::train {

/// Whether a backward function computes `value` from what was saved alone,
/// and not because a checkpoint asks it to.
bool comesFromSaved(mlir::Value value);

/// `value` before any views and casts.
mlir::Value skipViewsAndCasts(mlir::Value value);

/// The op of which `value` is only a view or a cast, or null.
inline DequantizeOp findDequantize(mlir::Value value) {
  return skipViewsAndCasts(value).getDefiningOp<DequantizeOp>();
}

/// What a value is a view or a cast of, in its own function or the forward one.
struct Provenance {
  explicit Provenance(mlir::Value value);

  mlir::Value tensor;
  /// The narrowest element type on the way from `tensor`.
  mlir::Type narrowest;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_PROVENANCE_H
