#include "FewTerms.h"

#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;

/// Enough for windows of 5 x 5 and of 3 x 3 x 3.
static constexpr int64_t kMostWrittenOut = 32;
static_assert(kMostWrittenOut <= kReductionLanes, "each term has its own lane");

bool isFew(Extent count) {
  return count.isConstant() && count.getConstant() <= kMostWrittenOut;
}

/// An empty lane, like the +0 that starts one, can only turn −0 into +0, which
/// one addition at the end does too.
Scalar combineLanes(Combiner combiner, SmallVector<Scalar> lanes) {
  for (size_t half = kReductionLanes / 2; half > 0; half /= 2)
    for (size_t lane = 0; lane < half && lane + half < lanes.size(); ++lane)
      lanes[lane] = combine(combiner, lanes[lane], lanes[lane + half]);
  return combiner == Combiner::Add ? lanes.front() + 0 : lanes.front();
}

} // namespace halfulp::conversion
