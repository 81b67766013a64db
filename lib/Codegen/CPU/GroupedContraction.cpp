// A matrix product for each group. An item owns a tile of one of them, and
// finds that from the group sizes. There are items for as many tiles as any
// sizes could make, and the spare ones do nothing.

#include "Kernels.h"
#include "TileProduct.h"
#include "halfulp/Codegen/Common/Groups.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::cpu {

/// Groups of rows make tiles of any height, so the others may wait for one
/// thread's last tile. With this many for each of them, that is short.
static constexpr int64_t kTilesPerWaitingThread = 4;

namespace {
class GroupedContraction {
public:
  // The tile is that of one group which has everything, since one may.
  GroupedContraction(KernelScope &scope, Integer threads,
                     const Machine &machine, ordered::GroupedContractOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        type(op.getType().getElementType()),
        cutsRows(op.getGrouping() == ordered::Grouping::Rows),
        groups(scope, op),
        tiles(scope, machine, op,
              cutsRows ? max((threads - 1) * kTilesPerWaitingThread, 1)
                       : threads,
              1, scratch) {
    Integer columns = scope.getSizes(op).back();
    tiling = cutsRows ? Tiling(1, columns, 1, tiles.getTileColumns())
                      : tiles.getTiling();
    Integer parts =
        cutsRows ? groups.boundTiles(tiles.getTileRows()) : groups.getCount();
    count = parts * tiling.getCount();
    items = max(count, 1);
    if (op.getBias())
      biasOffset = scratch.reserve(type, tiles.getTileColumns());
  }

  void emit(const Task &task) {
    builder.when(builder.equal(task.item, 0), [&] { groups.check(); });
    builder.when(builder.less(task.item, count), [&] {
      Integer part = task.item / tiling.getCount();
      auto [rows, columns] = tiling.getTile(task.item % tiling.getCount());
      if (!cutsRows) {
        codegen::Group group = groups.get(part);
        return multiply(
            task, part,
            {{}, {}, {part}, rows, columns, {group.first, group.size}});
      }
      codegen::GroupTile tile = groups.findTile(part, tiles.getTileRows());
      Integer group = tile.group.index;
      Range terms = {0, scope.getSizes(op.getLhs()).back()};
      builder.when(builder.less(0, tile.size), [&] {
        multiply(task, group,
                 {{}, {group}, {}, {tile.first, tile.size}, columns, terms});
      });
    });
  }

  Integer items;
  Scratch scratch;

private:
  void multiply(const Task &task, Integer group,
                const TileProduct::Place &place) {
    int64_t width = tiles.getWidth();
    Value scale;
    if (op.getGroupScale())
      scale = builder.convert(
          Elements(scope, width).read(op.getGroupScale(), Position{group}),
          type);
    Matrix bias{type, task.getScratch(biasOffset), 0};
    if (op.getBias())
      BlockReader(scope, {op.getBias(), {}, {group, 1}, place.columns}, width,
                  /*table=*/{})
          .read({0, 1}, [&](Integer, Integer column, Value lanes) {
            bias.store(builder, lanes, 0, column);
          });
    tiles.emit(task, place, place, [&](Value sums, Integer column) {
      if (scale)
        sums = arith::MulFOp::create(builder, sums, scale);
      if (op.getBias())
        sums = arith::AddFOp::create(builder, sums,
                                     bias.load(builder, 0, column, width));
      return sums;
    });
  }

  KernelScope &scope;
  KernelBuilder &builder;
  ordered::GroupedContractOp op;
  Type type;
  bool cutsRows;
  codegen::Groups groups;
  TileProduct tiles;
  /// The tiles of each group of terms, or of each tile's worth of rows.
  Tiling tiling;
  Integer count, biasOffset;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine,
           ordered::GroupedContractOp op) {
  return launch<GroupedContraction>(launcher, machine, op);
}

} // namespace halfulp::cpu
