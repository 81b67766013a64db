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
  steps = builder.advance(offsets, builder.getI64Type(),
                          roundUp(block.columns.size, width));
  Integer origin = view.locate(block.locate(0, 0, 1)).getBase();
  builder.loop(0, block.columns.size, width, [&](Integer column) {
    Coordinate offset = view.locate(block.locate(0, column, width))
                            .affine(builder, 1, 0 - origin);
    allConsecutive = width == 1 || offset.isConsecutive();
    if (allConsecutive)
      return builder.store(builder.get(offset.getBase()), offsets, column);
    Value lanes = builder.splat(offset.materialize(builder), width);
    builder.store(lanes, offsets, column);
    Integer first = getOffset(column), step = getOffset(column + 1) - first;
    Coordinate even = Coordinate::of(builder, builder.sequence(0, width))
                          .affine(builder, step, first);
    Value differs = builder.any(arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ne, lanes, even.materialize(builder)));
    builder.store(builder.select(differs, builder.get(0), builder.get(step)),
                  steps, column / width);
  });
}

Integer BlockReader::getOffset(Integer column) const {
  return {builder, builder.load(builder.getI64Type(), offsets, column)};
}

/// The bits of every second element, as a stride of 2 reads them. The second
/// load starts one early, so that it ends on the last of those.
Value BlockReader::loadAlternate(Type element, Value row,
                                 Integer column) const {
  Integer first = getOffset(column);
  Value low = builder.toBits(builder.load(element, row, first, width));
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
  Integer step(builder,
               builder.load(builder.getI64Type(), steps, column / width));
  Value bits = builder.choose(
      builder.equal(step, 1),
      [&] {
        return builder.toBits(
            builder.load(element, row, getOffset(column), width));
      },
      [&] {
        return builder.choose(
            builder.equal(step, 2),
            [&] { return loadAlternate(element, row, column); }, gather);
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
