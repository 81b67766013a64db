#include "LinearIndex.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace halfulp::codegen {

/// Adds `scale * index` to `sum`, if that can be done.
static bool addScaled(LinearIndex &sum, AffineExpr index, int64_t scale) {
  if (auto constant = dyn_cast<AffineConstantExpr>(index))
    return !llvm::MulOverflow(scale, constant.getValue(), scale) &&
           !llvm::AddOverflow(sum.constant, scale, sum.constant);
  if (auto loop = dyn_cast<AffineDimExpr>(index)) {
    for (LinearIndex::Term &term : sum.terms)
      if (term.loop == loop.getPosition())
        return !llvm::AddOverflow(term.scale, scale, term.scale);
    sum.terms.push_back({loop.getPosition(), scale});
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (index.getKind() == AffineExprKind::Add)
    return addScaled(sum, binary.getLHS(), scale) &&
           addScaled(sum, binary.getRHS(), scale);
  if (index.getKind() != AffineExprKind::Mul)
    return false;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return factor && !llvm::MulOverflow(scale, factor.getValue(), scale) &&
         addScaled(sum, binary.getLHS(), scale);
}

std::optional<LinearIndex> LinearIndex::match(AffineExpr index) {
  LinearIndex sum;
  if (!addScaled(sum, index, 1))
    return std::nullopt;
  llvm::erase_if(sum.terms, [](Term term) { return !term.scale; });
  return sum;
}

LinearIndex LinearIndex::get(AffineExpr index) {
  if (std::optional<LinearIndex> linear = match(index))
    return *linear;
  llvm_unreachable("--train-prepare-linalg lets no other index through");
}

bool isLinear(AffineMap map) {
  return llvm::all_of(map.getResults(), [](AffineExpr index) {
    return LinearIndex::match(index).has_value();
  });
}

} // namespace halfulp::codegen
