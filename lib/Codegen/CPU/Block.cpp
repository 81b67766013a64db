#include "Block.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace halfulp::cpu {

/// Their cache lines stay in the first level until the next vector needs them.
static constexpr int64_t kRowsAtOnce = 32;

bool Block::hasContiguousRows() const {
  unsigned acrossRows = batch.size() + (transposed ? 1 : 0);
  return codegen::getContiguousDimension(tensor) != acrossRows;
}

Position Block::locate(Integer row, Integer column, int64_t width) const {
  Position position = batch;
  position.push_back(rows.first + row);
  position.insert(position.end() - (transposed ? 1 : 0),
                  Coordinate::consecutive(columns.first + column, width));
  return position;
}

Integer BlockReader::getTableSize(Integer columns, int64_t width) {
  return divideUp(columns, width) * (width + 1);
}

BlockReader::BlockReader(KernelScope &scope, const Block &block, int64_t width,
                         Value table)
    : scope(scope), builder(scope.getBuilder()), block(block), width(width),
      offsets(table) {
  if (table)
    view = codegen::SeparableView::find(scope, block.tensor);
  if (view)
    fillTable(*view);
}

void BlockReader::fillTable(const codegen::SeparableView &view) {
  kinds = builder.advance(offsets, builder.getI64Type(),
                          roundUp(block.columns.size, width));
  Integer origin = view.locate(block.locate(0, 0, 1)).getBase();
  builder.loop(0, block.columns.size, width, [&](Integer column) {
    Coordinate offset = view.locate(block.locate(0, column, width))
                            .affine(builder, 1, 0 - origin);
    allConsecutive = width == 1 || offset.isConsecutive();
    if (allConsecutive)
      return builder.store(builder.get(offset.getBase()), offsets, column);
    Value lanes = builder.splat(offset.materialize(builder), width);
    // A lane past the end reads the row's first element, and needs no mask.
    builder.store(
        builder.select(builder.firstLanes(block.columns.size - column, width),
                       lanes, builder.get(0)),
        offsets, column);
    classify(column);
  });
}

SmallVector<BlockReader::Run> BlockReader::findRuns(Integer column,
                                                    Runs kind) const {
  Value lanes = builder.load(builder.getI64Type(), offsets, column, width);
  SmallVector<Run> runs;
  for (int64_t number : llvm::seq(kind.count)) {
    int64_t lane = number * (width - 1) / (kind.count - 1);
    Integer start = getOffset(column + lane) - lane * kind.step;
    Coordinate run =
        Coordinate::consecutive(0, width).affine(builder, kind.step, start);
    runs.push_back(
        {start, arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, lanes,
                                      run.materialize(builder))});
  }
  return runs;
}

void BlockReader::classify(Integer column) {
  Value found = builder.get(std::ssize(kKinds));
  for (int64_t kind : llvm::reverse(llvm::seq(std::ssize(kKinds)))) {
    SmallVector<Run> runs = findRuns(column, kKinds[kind]);
    Value held = runs.front().holds, strays;
    // Loads between the first lane and the last stay within the tensor.
    for (auto [before, run] : llvm::zip(runs, llvm::drop_begin(runs))) {
      held = builder.either(held, run.holds);
      Value descends = builder.less(run.start, before.start);
      strays = strays ? builder.either(strays, descends) : descends;
    }
    strays = builder.either(strays, builder.any(builder.negate(held)));
    found = builder.select(strays, found, builder.get(kind));
  }
  builder.store(found, kinds, column / width);
}

Integer BlockReader::getOffset(Integer column) const {
  return {builder, builder.load(builder.getI64Type(), offsets, column)};
}

Integer BlockReader::locateRow(Integer row) const {
  return view->locate(block.locate(row, 0, 1)).getBase();
}

/// The bits of a vector of elements that are 1 or 2 apart.
Value BlockReader::loadRun(Value row, Integer first, int64_t step) const {
  Type element = getElementTypeOrSelf(view->getSource());
  Value low = builder.toBits(builder.load(element, row, first, width));
  if (step == 1)
    return low;
  // This starts one early, so that it ends on the last lane's element.
  Value high =
      builder.toBits(builder.load(element, row, first + width - 1, width));
  SmallVector<int64_t> picks;
  for (int64_t lane : llvm::seq(width))
    picks.push_back(2 * lane + (2 * lane >= width));
  return vector::ShuffleOp::create(builder, low, high, picks);
}

/// Reads the vector at `column` of each of `rows`, if it is of `kind` or a
/// later one. So the choice is made once for all of them.
void BlockReader::readDown(Value rowOffsets, Range rows, Integer column,
                           size_t kind, Visit visit) const {
  Type word = builder.getI64Type();
  Type element = getElementTypeOrSelf(view->getSource());
  auto forEachRow = [&](function_ref<Value(Value)> load) {
    builder.loop(0, rows.size, 1, [&](Integer row) {
      Value start =
          builder.advance(scope.getBuffer(view->getSource()), element,
                          {builder, builder.load(word, rowOffsets, row)});
      visit(rows.first + row, column, view->convert(load(start)));
    });
  };
  if (kind == std::size(kKinds)) {
    Value lanes = builder.load(word, offsets, column, width);
    return forEachRow(
        [&](Value row) { return builder.gather(element, row, lanes, {}); });
  }
  auto blend = [&] {
    SmallVector<Run> runs = findRuns(column, kKinds[kind]);
    forEachRow([&](Value row) {
      Value bits;
      for (const Run &run : runs) {
        Value own = loadRun(row, run.start, kKinds[kind].step);
        bits = bits ? builder.select(run.holds, own, bits) : own;
      }
      return builder.fromBits(bits, element);
    });
  };
  Integer actual(builder, builder.load(word, kinds, column / width));
  builder.branch(builder.equal(actual, static_cast<int64_t>(kind)), blend,
                 [&] { readDown(rowOffsets, rows, column, kind + 1, visit); });
}

void BlockReader::read(Range rows, Visit visit) const {
  if (view && !allConsecutive) {
    Value rowOffsets = builder.allocate(builder.getI64Type(), kRowsAtOnce);
    return builder.loop(0, rows.size, kRowsAtOnce, [&](Integer first) {
      Range some = Range::clip(first, kRowsAtOnce, rows.size);
      builder.loop(0, some.size, 1, [&](Integer row) {
        builder.store(builder.get(locateRow(rows.first + first + row)),
                      rowOffsets, row);
      });
      builder.loop(0, block.columns.size, width, [&](Integer column) {
        readDown(rowOffsets, some, column, 0, visit);
      });
    });
  }
  builder.loop(0, rows.size, 1, [&](Integer row) {
    Integer own = rows.first + row, start = view ? locateRow(own) : 0;
    auto load = [&](Integer column, Value mask) {
      if (!view)
        return Elements(scope, width, mask)
            .read(block.tensor, block.locate(own, column, width));
      return view->convert(builder.load(getElementTypeOrSelf(view->getSource()),
                                        scope.getBuffer(view->getSource()),
                                        start + getOffset(column), width,
                                        mask));
    };
    builder.vectorLoop(block.columns.size, width,
                       [&](Integer column, Value mask) {
                         visit(row, column, load(column, mask));
                       });
  });
}

} // namespace halfulp::cpu
