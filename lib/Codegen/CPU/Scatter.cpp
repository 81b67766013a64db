// A scatter. An item owns a tile of the result and looks through all indices
// for those that fall in it, which gives the order of N10 without a sort.
//
// A tile has at least as many elements as there are indices, unless that would
// leave a thread idle. So looking costs no more than writing the result does,
// or than one pass on each thread.

#include "Kernels.h"
#include "Matrix.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::cpu {

/// A tile of this many elements stays in the second-level cache.
static constexpr int64_t kTileElements = 1 << 16;
static constexpr int64_t kTileColumns = 1024;

namespace {
class Scatter {
public:
  Scatter(KernelScope &scope, Integer threads, const Machine &machine,
          ordered::ScatterOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        type(getElementTypeOrSelf(op.getUpdates())),
        count(scope.getSizes(op.getIndices())[0]),
        indexWidth(machine.getWidth(builder.getI64Type())),
        fullWidth(machine.getWidth(type)) {
    SmallVector<Integer> sizes = scope.getSizes(op);
    Integer rows = sizes[0], columns = sizes[1];
    width = columns.isSameAs(1) ? 1 : fullWidth;
    stride = roundUp(min(columns, kTileColumns), width);

    Integer busy =
        min((count + rows) * columns / kElementsPerItem + 1, threads);
    Integer bands = divideUp(busy, divideUp(columns, kTileColumns));
    Integer tileRows =
        max(min(max(count, kTileElements) / stride, divideUp(rows, bands)), 1);
    tiling = Tiling(rows, columns, tileRows, kTileColumns);
    items = tiling.getCount();
    scratch.reserve(type, roundUp(tileRows * stride, fullWidth));
  }

  void emit(const Task &task) {
    auto [rows, columns] = tiling.getTile(task.item);
    Block block{op, {}, rows, columns};
    Matrix tile{type, task.scratch, stride};
    forEachVector(block, [&](Elements elements, const Position &position,
                             Integer offset, int64_t lanes) {
      Value start =
          op.getStart()
              ? elements.read(op.getStart(), position)
              : builder.constant(ordered::getIdentity(op.getCombiner(), type),
                                 lanes);
      builder.store(start, tile.data, offset);
    });
    forEachSource(rows, [&](Integer source, Integer row) {
      combine({op.getUpdates(), {}, {source, 1}, columns}, tile, row);
    });
    forEachVector(block, [&](Elements elements, const Position &position,
                             Integer offset, int64_t lanes) {
      elements.finish(op, builder.load(type, tile.data, offset, lanes),
                      position);
    });
  }

  Integer items;
  Scratch scratch;

private:
  /// Gives `visit` each vector's position in the result, its offset in the
  /// tile, and its number of lanes. Those run down a result of one column.
  void forEachVector(
      const Block &block,
      function_ref<void(Elements, const Position &, Integer, int64_t)> visit) {
    if (codegen::getColumnDimension(op) == 0)
      return builder.vectorLoop(
          block.rows.size, fullWidth, [&](Integer row, Value mask) {
            visit({scope, fullWidth, mask},
                  {Coordinate::consecutive(block.rows.first + row, fullWidth),
                   Integer(0)},
                  row, fullWidth);
          });
    builder.loop(0, block.rows.size, 1, [&](Integer row) {
      builder.vectorLoop(
          block.columns.size, width, [&](Integer column, Value mask) {
            visit({scope, width, mask}, block.locate(row, column, width),
                  row * stride + column, width);
          });
    });
  }

  /// Gives `visit` each position whose index is among `rows`, in ascending
  /// order, and that index counted from the first of them.
  void forEachSource(Range rows, function_ref<void(Integer, Integer)> visit) {
    builder.loop(0, count, indexWidth, [&](Integer first) {
      Range sources = Range::clip(first, indexWidth, count);
      Value mask = builder.firstLanes(sources.size, indexWidth);
      Value indices = Elements(scope, indexWidth, mask)
                          .read(op.getIndices(),
                                Coordinate::consecutive(first, indexWidth));
      Value relative = arith::SubIOp::create(
          builder, indices, builder.splat(builder.get(rows.first), indexWidth));
      builder.when(builder.any(builder.within(relative, rows.size)), [&] {
        builder.loop(first, sources.end(), 1, [&](Integer source) {
          Value index =
              Elements(scope, 1).read(op.getIndices(), Position{source});
          Integer row = Integer(builder, index) - rows.first;
          builder.when(builder.within(builder.get(row), rows.size),
                       [&] { visit(source, row); });
        });
      });
    });
  }

  void combine(const Block &update, const Matrix &tile, Integer row) {
    builder.vectorLoop(
        update.columns.size, width, [&](Integer column, Value mask) {
          Value terms =
              Elements(scope, width, mask)
                  .read(update.tensor, update.locate(0, column, width));
          Value combined =
              ordered::combine(builder, op.getLoc(), op.getCombiner(),
                               tile.load(builder, row, column, width), terms);
          tile.store(builder, combined, row, column);
        });
  }

  KernelScope &scope;
  KernelBuilder &builder;
  ordered::ScatterOp op;
  Type type;
  Integer count;
  int64_t indexWidth, fullWidth;
  /// The lanes of a vector along a row.
  int64_t width;
  Integer stride;
  Tiling tiling;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::ScatterOp op) {
  return launch<Scatter>(launcher, machine, op);
}

} // namespace halfulp::cpu
