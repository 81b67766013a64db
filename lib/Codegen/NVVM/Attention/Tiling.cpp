#include "Tiling.h"

#include "../Hopper/FactorMap.h"
#include "../Hopper/Roles.h"
#include "../WarpTile.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm::attention {

/// With rows this long, the owned ones and two stages of the others fit in
/// shared memory, and the sums in the registers.
static constexpr int64_t kMaxSliceBytes = 256;

/// Most heads are no larger, and a warp has the registers for 32 such rows.
static constexpr int64_t kSmallHead = 64;

static int64_t chooseSlice(const KernelScope &scope, Value tensor) {
  int64_t size =
      scope.getSizes(tensor).back().getConstant().value_or(kSmallHead);
  int64_t bytes = getByteWidth(getElementTypeOrSelf(tensor));
  return std::clamp<int64_t>(llvm::alignTo(size, kTileUnit), kTileUnit,
                             kMaxSliceBytes / bytes);
}

static bool isAtMost(Integer size, int64_t limit) {
  return size.getConstant().value_or(limit + 1) <= limit;
}

Tiling::Tiling(const Site &site, const Problem &problem, Kind kind)
    : ownsQueries(kind != KeyAndValueGradients),
      depth(chooseSlice(site.host.scope, problem.query)) {
  const KernelScope &scope = site.host.scope;
  // The gradient's type may be wider than the values'.
  Value weighted = problem.gradient ? problem.gradient : problem.value;
  width =
      std::min(chooseSlice(scope, problem.value), chooseSlice(scope, weighted));
  hasSlices = !isAtMost(scope.getSizes(problem.query).back(), depth) ||
              !isAtMost(scope.getSizes(problem.value).back(), width);
  bool isFast = !hasSlices && WarpTile::usesTensorCores(
                                  problem.narrow,
                                  getElementTypeOrSelf(weighted), problem.wide);
  auto canMap = [&](Value factor) {
    return getElementTypeOrSelf(factor) == problem.narrow &&
           !scope.getSizes(factor).back().isSameAs(0) &&
           hopper::FactorMap::canMap(factor);
  };
  usesGroups = isFast && site.chip == Chip::Sm90a &&
               llvm::all_of(ValueRange{problem.query, problem.key,
                                       problem.value, weighted},
                            canMap);

  // These choices leave ptxas some registers to spare. A large head, a mask and
  // dropout each take many.
  bool isSmall = std::max(depth, width) <= kSmallHead;
  bool isLight = isFast && isSmall && !problem.bias && !problem.seed;
  warps = 4;
  warpRows = kTileUnit;
  // Twice the owned rows halve the traffic. Given to the same warps, they also
  // halve the loads from shared memory, but in forward ptxas then often spills.
  Value owned = ownsQueries ? problem.query : problem.key;
  if (isFast && !isAtMost(scope.getSizes(owned)[kQueries], getOwnedRows()))
    (isLight && kind == QueryGradient && !usesGroups ? warpRows : warps) *= 2;
  holdsOwned = isFast && warpRows == kTileUnit && (isSmall || ownsQueries);

  // Only forward's step decides bits: backward's chains are unbroken.
  stepRows = 2 * kTileUnit;
  if (kind == Output)
    stepRows = kAttentionKeyBlock;
  else if (usesGroups)
    stepRows *= ownsQueries || (isSmall && !problem.seed) ? 2 : 1;
  else if (isLight && warpRows == kTileUnit)
    stepRows *= 2;
  else if (!isSmall && !ownsQueries && problem.seed)
    stepRows /= 2;
}

int64_t Tiling::getThreads() const {
  return usesGroups ? hopper::countThreads(warps / hopper::kGroupWarps)
                    : warps * kWarpSize;
}

int64_t Tiling::getTeamWarps() const {
  return usesGroups ? hopper::kGroupWarps : 1;
}

} // namespace halfulp::nvvm::attention
