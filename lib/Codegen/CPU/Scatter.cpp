// Scatter-add. An item owns a tile of the result and looks through all indices
// for those that fall in it, which gives the order of N10 without a sort.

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
  Scatter(KernelScope &scope, Integer /*threads*/, const Machine &machine,
          ordered::ScatterAddOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        type(getElementTypeOrSelf(op.getUpdates())) {
    SmallVector<Integer> sizes = scope.getSizes(op);
    width = sizes[1].isSameAs(1) ? 1 : machine.getWidth(type);
    stride = roundUp(min(sizes[1], kTileColumns), width);
    tiling = Tiling(sizes[0], sizes[1], kTileElements / stride, kTileColumns);
    items = tiling.getCount();
    scratch.reserve(type, kTileElements);
  }

  void emit(const Task &task) {
    auto [rows, columns] = tiling.getTile(task.item);
    Matrix sums{type, task.scratch, stride};
    sums.clear(builder, rows.size, columns.size, width);
    builder.loop(0, scope.getSizes(op.getIndices())[0], 1, [&](Integer source) {
      Value index = Elements(scope, 1).read(op.getIndices(), Position{source});
      Integer row = Integer(builder, index) - rows.first;
      builder.when(builder.within(builder.get(row), rows.size), [&] {
        Block update{op.getUpdates(), {}, {source, 1}, columns};
        builder.vectorLoop(
            columns.size, width, [&](Integer column, Value mask) {
              Value terms =
                  Elements(scope, width, mask)
                      .read(update.tensor, update.locate(0, column, width));
              Value sum = sums.load(builder, row, column, width);
              sums.store(builder, arith::AddFOp::create(builder, sum, terms),
                         row, column);
            });
      });
    });
    Packer(scope, width)
        .unpack({op, {}, rows, columns}, [&](Integer row, Integer column) {
          return sums.load(builder, row, column, width);
        });
  }

  Integer items;
  Scratch scratch;

private:
  KernelScope &scope;
  KernelBuilder &builder;
  ordered::ScatterAddOp op;
  Type type;
  int64_t width;
  Integer stride;
  Tiling tiling;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine,
           ordered::ScatterAddOp op) {
  return launch<Scatter>(launcher, machine, op);
}

} // namespace halfulp::cpu
