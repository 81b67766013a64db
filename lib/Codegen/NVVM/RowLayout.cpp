#include "RowLayout.h"

#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kUsualThreads = 128;
/// The most threads hold a block of terms with this many each.
static constexpr int64_t kThreadElements =
    kReductionBlock / RowLayout::kMaxThreads;

static Deal chooseDeal(int64_t columns, const Traffic &traffic) {
  int64_t width = traffic.width, vectors = columns / width;
  int64_t mostPieces = kThreadElements * (traffic.isLight ? 2 : 1) / width;
  int64_t threads =
      std::min<int64_t>({static_cast<int64_t>(llvm::PowerOf2Ceil(vectors)),
                         kWarpSize, kReductionLanes / width});
  if (vectors <= threads * mostPieces)
    return {threads, llvm::divideCeilSigned(vectors, threads), width};

  // Whole warps, which cover whole turns of the lanes. The least waste wins,
  // and then the fewest threads.
  int64_t step = llvm::divideCeilSigned(kReductionLanes / kWarpSize, width);
  int64_t bestPieces = 0, bestThreads = 0;
  for (int64_t pieces = step; pieces <= mostPieces; pieces += step) {
    threads = llvm::divideCeilSigned(vectors, pieces * kWarpSize) * kWarpSize;
    if (threads <= RowLayout::kMaxThreads &&
        (!bestPieces || threads * pieces <= bestThreads * bestPieces))
      std::tie(bestThreads, bestPieces) = std::pair(threads, pieces);
  }
  return {bestThreads, bestPieces, width};
}

RowLayout RowLayout::forRows(Integer columns, const Traffic &traffic) {
  std::optional<int64_t> known = columns.getConstant();
  Deal deal =
      known ? chooseDeal(*known, traffic)
            : Deal{divideUp(columns, kThreadElements * kWarpSize) * kWarpSize,
                   kThreadElements / traffic.width, traffic.width};
  return {deal, max(kUsualThreads / deal.threads, 1)};
}

RowLayout RowLayout::forLane(int64_t columns, int64_t rows,
                             const Traffic &traffic) {
  Deal deal = chooseDeal(columns, traffic);
  int64_t threads = *deal.threads.getConstant();
  int64_t line = *roundUp(deal.getSpan(), kReductionLanes).getConstant();
  // A power of two divides the usual lane's rows, and makes whole warps.
  uint64_t most = std::min(kMaxThreads / threads, kReductionBlock / line);
  auto taken = static_cast<int64_t>(
      std::min(llvm::bit_floor(most), llvm::PowerOf2Ceil(rows)));
  return {deal, std::max(taken, kWarpSize / threads)};
}

RowLayout RowLayout::forBlock(const Traffic &traffic) {
  // The largest block would be alone on its multiprocessor, and leave memory
  // idle while it sums.
  constexpr int64_t kParts = 2;
  return {
      {kMaxThreads / kParts, kThreadElements / traffic.width, traffic.width},
      1,
      kParts};
}

RowLayout RowLayout::forShortRows() {
  return {{kWarpSize, kReductionLanes / kWarpSize, 1},
          kUsualThreads / kWarpSize};
}

bool RowLayout::keepsLanes() const {
  std::optional<int64_t> threads = deal.threads.getConstant();
  return threads && *threads <= kWarpSize &&
         *threads * deal.width <= kReductionLanes;
}

} // namespace halfulp::nvvm
