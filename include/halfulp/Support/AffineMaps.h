// Questions about affine maps, safe on any that the verifier accepts.

#ifndef HALFULP_SUPPORT_AFFINEMAPS_H
#define HALFULP_SUPPORT_AFFINEMAPS_H

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace halfulp {

/// The factor of each of the `dimensions` in `expression`, and then its
/// constant. Nothing if it is not linear.
std::optional<llvm::SmallVector<int64_t>>
getCoefficients(mlir::AffineExpr expression, unsigned dimensions);

/// Whether a map of `op` divides by a constant that is not positive, which
/// upstream cannot expand.
bool hasBadDivisor(mlir::Operation *op);

} // namespace halfulp

#endif // HALFULP_SUPPORT_AFFINEMAPS_H
