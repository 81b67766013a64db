#include "Sweep.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm::attention {

std::unique_ptr<Sweep> Sweep::create(Block &block, Factors owned,
                                     Factors others) {
  return (block.tiling.usesGroups ? createGroupSweep
                                  : createWarpSweep)(block, owned, others);
}

const Statistics &Sweep::addStatistics(Value lse, Value delta) {
  return statistics.emplace(block, lse, delta, getStages());
}

/// Whether the mask shows any owned row anything in the cell of `other`.
Value Sweep::isShown(Integer other) {
  Value result;
  for (int64_t row = 0; row < tiling.getOwnedRows();
       row += MaskSummary::kCell) {
    auto [query, key] = tiling.orient(block.firstOwned + row, other);
    Value isVisible = block.summary->read(query, key).isVisible;
    result = result ? builder.either(result, isVisible) : isVisible;
  }
  return result;
}

/// From the first such cell to the last. Each warp finds that for itself, 32
/// cells at a time.
Sweep::Range Sweep::findVisibleCells() {
  constexpr int64_t kCell = MaskSummary::kCell;
  Integer cells = divideUp(block.others, kCell);
  Values range = {builder.get(cells), builder.get(0)};
  device.loop(0, cells, kWarpSize, &range, [&](Integer first) {
    Value votes = device.ballot(isShown((first + device.lane) * kCell));
    Integer before =
        device.toInteger(math::CountTrailingZerosOp::create(builder, votes));
    Integer after =
        device.toInteger(math::CountLeadingZerosOp::create(builder, votes));
    Value isFound = builder.less(before, kWarpSize);
    Integer begin = min({builder, range[0]}, first + before);
    range[0] = builder.select(isFound, builder.get(begin), range[0]);
    range[1] = builder.select(isFound, builder.get(first + kWarpSize - after),
                              range[1]);
  });
  return {Integer(builder, range[0]) * kCell,
          min(Integer(builder, range[1]) * kCell, block.others)};
}

Sweep::Range Sweep::findRange() {
  Range range = {0, block.others};
  if (!block.maySkip)
    return range;
  if (block.summary)
    range = findVisibleCells();
  if (block.problem.isCausal && tiling.ownsQueries)
    range.end = min(range.end, block.firstOwned + tiling.getOwnedRows());
  if (block.problem.isCausal && !tiling.ownsQueries)
    range.begin = max(range.begin, block.firstOwned);

  auto choose = [&](Integer narrowed, Integer whole) -> Integer {
    if (narrowed.isSameAs(whole))
      return whole;
    Value ifSkipping = builder.get(narrowed);
    return {builder,
            builder.select(block.maySkip, ifSkipping, builder.get(whole)),
            std::min(narrowed.getAlignment(), whole.getAlignment())};
  };
  return {choose(range.begin, 0), choose(range.end, block.others)};
}

MaskSummary::Cell Sweep::classify(Integer first) {
  int64_t rows = tiling.getTeamWarps() * tiling.warpRows;
  auto [query, key] = tiling.orient(
      block.firstOwned + device.warp / tiling.getTeamWarps() * rows, first);
  auto [queries, keys] = tiling.orient(rows, tiling.stepRows);
  MaskSummary::Cell tile;
  if (block.summary)
    tile = block.summary->read(query, key);
  if (block.problem.isCausal) {
    tile.isVisible =
        builder.both(tile.isVisible, builder.less(key - query, queries));
    tile.isPlain =
        builder.both(tile.isPlain, builder.less(key - query, 2 - keys));
  }
  if (!block.others.isMultipleOf(tiling.stepRows))
    tile.isPlain =
        builder.both(tile.isPlain,
                     builder.less(first, block.others - (tiling.stepRows - 1)));

  // All lanes agree, but only a vote tells ptxas so.
  if (tile.isPlain)
    tile.isPlain = device.any(tile.isPlain);
  tile.isVisible =
      passesOver() ? device.any(builder.either(tile.isVisible,
                                               builder.negate(block.maySkip)))
                   : Value();
  return tile;
}

Value Sweep::isNeeded(Integer first) {
  if (!block.summary || !passesOver())
    return {};
  return builder.either(isShown(first), builder.negate(block.maySkip));
}

} // namespace halfulp::nvvm::attention
