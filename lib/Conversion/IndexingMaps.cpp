#include "IndexingMaps.h"

#include "halfulp/Support/AffineMaps.h"

using namespace mlir;

namespace halfulp::conversion {

bool isElementwise(linalg::LinalgOp op) {
  return op.getNumReductionLoops() == 0 &&
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
           return op.getMatchingIndexingMap(&init).isPermutation();
         });
}

/// Appends the loops of `subscript`, outermost first, if they count up to
/// `size` as the digits of a number do.
static bool appendDigits(SmallVector<int64_t> &covering, AffineExpr subscript,
                         int64_t size, ArrayRef<int64_t> ranges) {
  std::optional<SmallVector<int64_t>> factors =
      getCoefficients(subscript, ranges.size());
  if (!factors || factors->pop_back_val() != 0)
    return false;
  SmallVector<int64_t> digits = llvm::filter_to_vector(
      llvm::seq<int64_t>(ranges.size()),
      [&](int64_t loop) { return (*factors)[loop] != 0; });
  llvm::sort(digits, [&](int64_t a, int64_t b) {
    return std::tie((*factors)[b], a) < std::tie((*factors)[a], b);
  });
  int64_t count = 1;
  for (int64_t loop : llvm::reverse(digits))
    if (ShapedType::isDynamic(ranges[loop]) ||
        (ranges[loop] != 1 && (*factors)[loop] != count) ||
        llvm::MulOverflow(count, ranges[loop], count))
      return false;
  covering.append(digits);
  return count == size;
}

std::optional<SmallVector<int64_t>> getCoveringLoops(linalg::LinalgOp op,
                                                     OpOperand &init) {
  SmallVector<int64_t> covering;
  for (auto [subscript, size] : llvm::zip_equal(
           op.getMatchingIndexingMap(&init).getResults(), op.getShape(&init))) {
    if (auto loop = dyn_cast<AffineDimExpr>(subscript))
      covering.push_back(loop.getPosition());
    else if (!appendDigits(covering, subscript, size, op.getStaticLoopRanges()))
      return std::nullopt;
  }
  if (DenseSet<int64_t>(llvm::from_range, covering).size() != covering.size())
    return std::nullopt;
  return covering;
}

bool isComputedOnce(linalg::LinalgOp op, OpOperand &init) {
  std::optional<SmallVector<int64_t>> covering = getCoveringLoops(op, init);
  return covering &&
         llvm::all_of(
             llvm::enumerate(op.getStaticLoopRanges()), [&](auto loop) {
               return loop.value() == 1 ||
                      llvm::is_contained(*covering, int64_t(loop.index()));
             });
}

} // namespace halfulp::conversion
