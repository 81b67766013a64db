// A batch of matrix products. An item owns a tile of one of them.

#include "Kernels.h"
#include "TileProduct.h"

using namespace mlir;

namespace halfulp::cpu {
namespace {
class Contraction {
public:
  Contraction(KernelScope &scope, Integer threads, const Machine &machine,
              ordered::ContractOp op)
      : batch(ArrayRef<Integer>(scope.getSizes(op)).drop_back(2)),
        depth(scope.getSizes(op.getLhs()).back()),
        tiles(scope, machine, op, threads, product(batch), scratch),
        tiling(tiles.getTiling()) {
    items = product(batch) * tiling.getCount();
  }

  void emit(const Task &task) {
    // Threads that keep pace take the items in turn.
    tiles.emit(task, getPlace(task, task.item),
               getPlace(task, min(task.item + task.threads, items - 1)));
  }

  Integer items;
  Scratch scratch;

private:
  TileProduct::Place getPlace(const Task &task, Integer item) const {
    Position which = delinearize(task.builder, item / tiling.getCount(), batch);
    auto [rows, columns] = tiling.getTile(item % tiling.getCount());
    return {which, which, which, rows, columns, {0, depth}};
  }

  SmallVector<Integer> batch;
  Integer depth;
  TileProduct tiles;
  Tiling tiling;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::ContractOp op) {
  return launch<Contraction>(launcher, machine, op);
}

} // namespace halfulp::cpu
