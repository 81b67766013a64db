#include "Block.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace halfulp::cpu {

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
  return divideUp(columns, width) * (2 * width + 1);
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
  Type word = builder.getI64Type();
  Integer vectors = divideUp(block.columns.size, width);
  steps = builder.advance(offsets, word, vectors * width);
  inFirstRun = builder.advance(steps, word, vectors);
  Integer origin = view.locate(block.locate(0, 0, 1)).getBase();
  builder.loop(0, block.columns.size, width, [&](Integer column) {
    Coordinate offset = view.locate(block.locate(0, column, width))
                            .affine(builder, 1, 0 - origin);
    allConsecutive = width == 1 || offset.isConsecutive();
    if (allConsecutive)
      return builder.store(builder.get(offset.getBase()), offsets, column);
    Value lanes = builder.splat(offset.materialize(builder), width);
    builder.store(lanes, offsets, column);
    findRuns(lanes, column);
  });
}

/// Records the least step in whose runs the offsets `lanes` lie.
void BlockReader::findRuns(Value lanes, Integer column) {
  Integer first = getOffset(column), last = getOffset(column + width - 1);
  builder.store(builder.get(0), steps, column / width);
  for (int64_t step : {2, 1}) {
    auto isIn = [&](Integer start) -> Value {
      Coordinate run =
          Coordinate::consecutive(0, width).affine(builder, step, start);
      return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, lanes,
                                   run.materialize(builder));
    };
    Integer second = last - (width - 1) * step;
    Value inFirst = isIn(first);
    Value strays =
        builder.any(builder.negate(builder.either(inFirst, isIn(second))));
    // Loads between the first lane and the last stay within the tensor.
    Value fits =
        builder.negate(builder.either(strays, builder.less(second, first)));
    builder.when(fits, [&] {
      builder.store(builder.get(step), steps, column / width);
      builder.store(inFirst, inFirstRun, column);
    });
  }
}

Integer BlockReader::getOffset(Integer column) const {
  return {builder, builder.load(builder.getI64Type(), offsets, column)};
}

/// The bits of a vector of elements that are 1 or 2 apart.
Value BlockReader::loadRun(Type element, Value row, Integer first,
                           int64_t step) const {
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

Value BlockReader::load(Type element, Value row, Integer column,
                        Value mask) const {
  if (allConsecutive)
    return builder.load(element, row, getOffset(column), width, mask);
  auto gather = [&] {
    Value lanes = builder.load(builder.getI64Type(), offsets, column, width);
    return builder.toBits(builder.gather(element, row, lanes, mask));
  };
  if (mask)
    return builder.fromBits(gather(), element);
  auto blend = [&](int64_t step) {
    Integer second = getOffset(column + width - 1) - (width - 1) * step;
    Value flags = builder.load(builder.getI1Type(), inFirstRun, column, width);
    Value ofFirst = loadRun(element, row, getOffset(column), step);
    return builder.select(flags, ofFirst, loadRun(element, row, second, step));
  };
  Integer step(builder,
               builder.load(builder.getI64Type(), steps, column / width));
  Value bits = builder.choose(
      builder.equal(step, 1), [&] { return blend(1); },
      [&] {
        return builder.choose(
            builder.equal(step, 2), [&] { return blend(2); }, gather);
      });
  return builder.fromBits(bits, element);
}

void BlockReader::read(Integer row,
                       function_ref<void(Integer, Value)> visit) const {
  if (!view)
    return builder.vectorLoop(
        block.columns.size, width, [&](Integer column, Value mask) {
          visit(column,
                Elements(scope, width, mask)
                    .read(block.tensor, block.locate(row, column, width)));
        });
  Type element = getElementTypeOrSelf(view->getSource());
  Value start =
      builder.advance(scope.getBuffer(view->getSource()), element,
                      view->locate(block.locate(row, 0, 1)).getBase());
  builder.vectorLoop(
      block.columns.size, width, [&](Integer column, Value mask) {
        visit(column, view->convert(load(element, start, column, mask)));
      });
}

} // namespace halfulp::cpu
