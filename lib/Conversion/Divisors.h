// Affine maps that the verifier accepts, but that upstream cannot expand.

#ifndef HALFULP_LIB_CONVERSION_DIVISORS_H
#define HALFULP_LIB_CONVERSION_DIVISORS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace halfulp::conversion {

/// Whether a map of `op` divides by a constant that is not positive.
inline bool hasBadDivisor(mlir::Operation *op) {
  using enum mlir::AffineExprKind;
  bool found = false;
  auto check = [&](mlir::AffineExpr part) {
    if (!llvm::is_contained({CeilDiv, FloorDiv, Mod}, part.getKind()))
      return;
    auto divisor = llvm::dyn_cast<mlir::AffineConstantExpr>(
        llvm::cast<mlir::AffineBinaryOpExpr>(part).getRHS());
    found |= divisor && divisor.getValue() <= 0;
  };
  op->getAttrDictionary().walk([&](mlir::AffineMapAttr map) {
    for (mlir::AffineExpr result : map.getValue().getResults())
      result.walk(check);
  });
  return found;
}

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_DIVISORS_H
