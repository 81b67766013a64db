#include "Statistics.h"

#include "../Matrix.h"

using namespace mlir;

namespace halfulp::nvvm::attention {

/// A query's two lie side by side.
static constexpr int64_t kBoth = 2;

Statistics::Statistics(Block &block, Value lse, Value delta, int64_t stages)
    : block(block), device(block.device), lse(lse), delta(delta),
      loader(block.tiling.usesGroups ? device.lane : device.thread),
      loaders(block.tiling.usesGroups ? kWarpSize : device.threads) {
  if (!block.tiling.ownsQueries)
    memory = device.allocateShared(block.problem.wide,
                                   stages * block.tiling.stepRows * kBoth);
}

void Statistics::loadOwned() {
  if (memory)
    return;
  WarpTile layout = block.createTile(kTileUnit);
  bool isWhole =
      isWholeTile(block.firstOwned, block.tiling.getOwnedRows(), block.owned);
  for (int64_t row : llvm::seq(layout.getOwnRows())) {
    Integer query =
        block.firstOwned + layout.getThreadRow() + WarpTile::getRowOffset(row);
    loaded.push_back(read(
        query, isWhole ? Value() : device.builder.less(query, block.owned)));
  }
}

Value Statistics::read(Integer query, Value isInside) const {
  return device.builder.orZero(
      isInside, codegen::getLanesType(block.problem.wide, kBoth), [&] {
        Elements elements(device.scope, 1);
        Position position = {block.head[kBatch], block.head[kHeads], query};
        return device.pack(
            {elements.read(lse, position), elements.read(delta, position)});
      });
}

void Statistics::prefetch(Integer first, Integer end) {
  if (!memory)
    return;
  Integer count = min(end - first, block.tiling.stepRows);
  loaded.clear();
  for (int64_t row = 0; row < block.tiling.stepRows; row += loaders)
    loaded.push_back(
        read(first + loader + row, device.builder.less(loader + row, count)));
}

void Statistics::deliver(Integer stage) {
  if (!memory)
    return;
  int64_t rows = block.tiling.stepRows;
  for (auto [number, both] : llvm::enumerate(loaded)) {
    Integer row = loader + static_cast<int64_t>(number) * loaders;
    device.builder.store(both, memory, (stage * rows + row) * kBoth,
                         rows % loaders ? device.builder.less(row, rows)
                                        : Value());
  }
}

Statistics::Pair Statistics::get(Integer stage, int64_t row,
                                 int64_t column) const {
  if (!memory) {
    Values both = device.unpack(loaded[row]);
    return {both[0], both[1]};
  }
  // One load serves a pair of columns, and all rows.
  constexpr int64_t kPair = WarpTile::kPair;
  Type wide = block.problem.wide;
  Integer own = stage * block.tiling.stepRows +
                device.lane % WarpTile::kQuadThreads * kPair;
  Values all = device.unpack(device.builder.load(
      wide, device.builder.advance(memory, wide, own * kBoth),
      WarpTile::getColumnOffset(column / kPair * kPair) * kBoth,
      kPair * kBoth));
  return {all[column % kPair * kBoth], all[column % kPair * kBoth + 1]};
}

} // namespace halfulp::nvvm::attention
