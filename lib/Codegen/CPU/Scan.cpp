// Scans. Each is a chain, so vectors run across neighbouring scans where
// those are adjacent in memory.

#include "Kernels.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::cpu {
namespace {
class Scan {
public:
  Scan(KernelScope &scope, Integer /*threads*/, const Machine &machine,
       ordered::ScanOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        others(scope.getSizes(op)) {
    length = std::exchange(others[op.getDimension()], 1);
    columnDimension =
        codegen::getColumnDimension(op).value_or(op.getDimension());
    columns = std::exchange(others[columnDimension], 1);
    width = columnDimension == op.getDimension() ? 1 : machine.getWidth();
    tiling = Tiling(product(others), columns,
                    divideUp(kElementsPerItem, length * width), width);
    items = tiling.getCount();
  }

  void emit(const Task &task) {
    auto [rows, lanes] = tiling.getTile(task.item);
    Value mask = columns.isMultipleOf(width)
                     ? Value()
                     : builder.firstLanes(lanes.size, width);
    builder.loop(rows.first, rows.end(), 1, [&](Integer row) {
      Position position = delinearize(builder, row, others);
      position[columnDimension] = Coordinate::consecutive(lanes.first, width);
      emitChain(position, mask);
    });
  }

  Integer items;
  Scratch scratch;

private:
  void emitChain(Position position, Value mask) {
    using Values = KernelBuilder::Values;
    auto combine = [&](Value lhs, Value rhs) {
      return ordered::combine(builder, builder.getLoc(), op.getCombiner(), lhs,
                              rhs);
    };
    Value identity = builder.constant(
        ordered::getIdentity(op.getCombiner(), op.getType().getElementType()),
        width);
    auto emitBlock = [&](Integer first, ValueRange carry) -> Values {
      auto emitTerm = [&](Integer term, ValueRange partial) -> Values {
        position[op.getDimension()] =
            op.getReverse() ? length - 1 - term : term;
        Elements elements(scope, width, mask);
        Value sum = combine(partial[0], elements.read(op.getInput(), position));
        elements.finish(op, combine(carry[0], sum), position);
        return {sum};
      };
      Range terms = Range::clip(first, kScanBlock, length);
      return {combine(carry[0], builder.loop(first, terms.end(), 1, identity,
                                             emitTerm)[0])};
    };
    builder.loop(0, length, kScanBlock, identity, emitBlock);
  }

  KernelScope &scope;
  KernelBuilder &builder;
  ordered::ScanOp op;
  /// The sizes, with 1 for the scanned dimension and for the columns.
  SmallVector<Integer> others;
  unsigned columnDimension;
  Integer length, columns;
  int64_t width;
  Tiling tiling;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::ScanOp op) {
  return launch<Scan>(launcher, machine, op);
}

} // namespace halfulp::cpu
