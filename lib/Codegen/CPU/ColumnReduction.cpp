// Reductions across rows, such as a bias's gradient. Vectors run along the
// columns that are kept, and each of the order's lanes is a row of a table.

#include "Kernels.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::cpu {

/// A table of this many columns stays in the second-level cache.
static constexpr int64_t kTableColumns = 128;
/// Those are too few for the processor to see the next row coming.
static constexpr int64_t kTermsAhead = 12;

namespace {
/// A lane sum for each of some columns. Row 0 ends up with the sums.
class LaneTable {
public:
  LaneTable(KernelBuilder &builder, ordered::ReduceOp op, int64_t width,
            Value memory, Integer columns, Integer terms)
      : builder(builder), combiner(op.getCombiner()),
        type(getElementTypeOrSelf(op.getInput())), width(width), memory(memory),
        columns(columns), lanes(max(min(terms, kReductionLanes), 1)) {
    Value identity =
        builder.constant(ordered::getIdentity(combiner, type), width);
    builder.loop(0, lanes, 1, [&](Integer lane) {
      forEachVector([&](Integer column) {
        builder.store(identity, memory, lane * kTableColumns + column);
      });
    });
  }

  Value get(Integer lane, Integer column) {
    return builder.load(type, memory, lane * kTableColumns + column, width);
  }

  void add(Integer term, Integer column, Value values) {
    Integer lane = term % kReductionLanes;
    builder.store(ordered::combine(builder, builder.getLoc(), combiner,
                                   get(lane, column), values),
                  memory, lane * kTableColumns + column);
  }

  /// Adds row `lane` of `source` as term number `term`.
  void addRow(Integer term, LaneTable &source, Integer lane) {
    forEachVector(
        [&](Integer column) { add(term, column, source.get(lane, column)); });
  }

  /// Lanes that no term reached would change nothing, and are left out.
  void fold() {
    int64_t levels = llvm::Log2_64(kReductionLanes);
    builder.loop(0, levels, 1, builder.get(kReductionLanes / 2),
                 [&](Integer, ValueRange carried) -> KernelBuilder::Values {
                   Integer half(builder, carried.front());
                   builder.loop(
                       0, min(half, lanes - half), 1,
                       [&](Integer lane) { addRow(lane, *this, lane + half); });
                   return {builder.get(half / 2)};
                 });
  }

private:
  void forEachVector(function_ref<void(Integer)> body) {
    builder.loop(0, columns, width, body);
  }

  KernelBuilder &builder;
  ordered::Combiner combiner;
  Type type;
  int64_t width;
  Value memory;
  Integer columns, lanes;
};

class ColumnReduction {
public:
  ColumnReduction(KernelScope &scope, Integer /*threads*/,
                  const Machine &machine, ordered::ReduceOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        width(machine.getWidth()),
        length(scope.getSizes(op.getInput())[op.getDimension()]),
        tiling(scope.getRows(op), scope.getColumns(op), 1, kTableColumns) {
    items = tiling.getCount();
    for (Integer &table : tables)
      table = scratch.reserve(getElementTypeOrSelf(op.getInput()),
                              kReductionLanes * kTableColumns);
  }

  void emit(const Task &task) {
    auto [rows, columns] = tiling.getTile(task.item);
    auto start = [&](Integer table, Integer terms) {
      return LaneTable(builder, op, width, task.getScratch(table), columns.size,
                       terms);
    };
    auto sumBlock = [&](Range terms) {
      LaneTable table = start(tables[0], terms.size);
      builder.loop(0, terms.size, 1, [&](Integer term) {
        builder.vectorLoop(
            columns.size, width, [&](Integer column, Value mask) {
              Elements elements(scope, width, mask);
              Position position =
                  elements.locate(op, rows.first, columns.first + column);
              position.insert(position.begin() + op.getDimension(),
                              terms.first + term);
              table.add(term, column, elements.read(op.getInput(), position));
              if (mask)
                return;
              Elements later = Elements::rehearse(scope, width);
              position[op.getDimension()] = terms.first + term + kTermsAhead;
              later.read(op.getInput(), position);
              prefetch(scope, later.getAccesses());
            });
      });
      table.fold();
      return table;
    };
    auto sumBlocks = [&] {
      Integer blocks = divideUp(length, kReductionBlock);
      LaneTable totals = start(tables[1], blocks);
      builder.loop(0, blocks, 1, [&](Integer block) {
        LaneTable table = sumBlock(
            Range::clip(block * kReductionBlock, kReductionBlock, length));
        totals.addRow(block, table, 0);
      });
      totals.fold();
      return totals;
    };

    LaneTable sums = length.getConstant().value_or(INT64_MAX) <= kReductionBlock
                         ? sumBlock({0, length})
                         : sumBlocks();
    builder.vectorLoop(columns.size, width, [&](Integer column, Value mask) {
      Elements(scope, width, mask)
          .finish(op, sums.get(0, column), rows.first, columns.first + column);
    });
  }

  Integer items;
  Scratch scratch;

private:
  KernelScope &scope;
  KernelBuilder &builder;
  ordered::ReduceOp op;
  int64_t width;
  Integer length;
  Tiling tiling;
  /// For a block's terms, and for the blocks' sums.
  std::array<Integer, 2> tables;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::ReduceOp op) {
  return launch<ColumnReduction>(launcher, machine, op);
}

} // namespace halfulp::cpu
