#include "halfulp/Support/AffineMaps.h"

#include "mlir/Analysis/FlatLinearValueConstraints.h"
#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

static bool isDivision(AffineExpr expression) {
  using enum AffineExprKind;
  return llvm::is_contained({CeilDiv, FloorDiv, Mod}, expression.getKind());
}

std::optional<SmallVector<int64_t>>
halfulp::getCoefficients(AffineExpr expression, unsigned dimensions) {
  // Upstream's flattening crashes on a divisor of 0.
  bool divides = false;
  expression.walk([&](AffineExpr part) { divides |= isDivision(part); });
  SmallVector<int64_t> flat;
  if (divides || !expression.isPureAffine() ||
      failed(getFlattenedAffineExpr(expression, dimensions, 0, &flat)))
    return std::nullopt;
  return flat;
}

bool halfulp::hasBadDivisor(Operation *op) {
  bool found = false;
  auto check = [&](AffineExpr part) {
    if (!isDivision(part))
      return;
    auto divisor =
        dyn_cast<AffineConstantExpr>(cast<AffineBinaryOpExpr>(part).getRHS());
    found |= divisor && divisor.getValue() <= 0;
  };
  op->getAttrDictionary().walk([&](AffineMapAttr map) {
    for (AffineExpr result : map.getValue().getResults())
      result.walk(check);
  });
  return found;
}
