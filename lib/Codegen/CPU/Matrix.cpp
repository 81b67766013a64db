#include "Matrix.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace halfulp::cpu {

Integer Matrix::getOffset(Integer row, Integer column) const {
  Integer offset = row * rowStride;
  if (!panelColumns)
    return offset + column;
  offset = offset + column / panelColumns * panelStride;
  return offset + column % panelColumns;
}

Value Matrix::load(KernelBuilder &builder, Integer row, Integer column,
                   int64_t width) const {
  return builder.load(element, data, getOffset(row, column), width);
}

void Matrix::store(KernelBuilder &builder, Value lanes, Integer row,
                   Integer column) const {
  builder.store(lanes, data, getOffset(row, column));
}

Matrix Matrix::from(KernelBuilder &builder, Integer row, Integer column) const {
  return {element, builder.advance(data, element, getOffset(row, column)),
          rowStride};
}

Matrix Matrix::skip(KernelBuilder &builder, Integer rows) const {
  Matrix rest = *this;
  rest.data = builder.advance(data, element, rows * rowStride);
  return rest;
}

void Matrix::clear(KernelBuilder &builder, Integer rows, Integer columns,
                   int64_t width) const {
  Value zero = builder.constant(element, 0, width);
  builder.loop(0, rows, 1, [&](Integer row) {
    builder.loop(0, columns, width,
                 [&](Integer column) { store(builder, zero, row, column); });
  });
}

/// Transposes a square of vectors by swapping ever smaller off-diagonal blocks.
/// Only the first round moves lanes between the halves of a register.
static void transpose(KernelBuilder &builder, MutableArrayRef<Value> square) {
  int64_t width = square.size();
  for (int64_t block = width / 2; block; block /= 2) {
    SmallVector<int64_t> upper, lower;
    for (int64_t lane : llvm::seq(width)) {
      upper.push_back(lane & block ? width + lane - block : lane);
      lower.push_back(upper.back() + block);
    }
    for (int64_t row : llvm::seq(width)) {
      if (row & block)
        continue;
      Value first = square[row], second = square[row + block];
      square[row] = vector::ShuffleOp::create(builder, first, second, upper);
      square[row + block] =
          vector::ShuffleOp::create(builder, first, second, lower);
    }
  }
}

void Matrix::turn(KernelBuilder &builder, Integer rows, Integer columns,
                  const Matrix &to, int64_t width) const {
  builder.loop(0, rows, width, [&](Integer row) {
    builder.loop(0, columns, width, [&](Integer column) {
      Matrix source = from(builder, row, column);
      Matrix target = to.from(builder, /*row=*/column, /*column=*/row);
      SmallVector<Value> square;
      for (int64_t index : llvm::seq(width))
        square.push_back(builder.toBits(source.load(builder, index, 0, width)));
      transpose(builder, square);
      for (auto [index, lanes] : llvm::enumerate(square))
        target.store(builder, builder.fromBits(lanes, element), index, 0);
    });
  });
}

Integer Packer::getStagingSize(Integer rows, int64_t width) {
  return roundUp(rows, width) * width;
}

void Packer::pack(const Block &block, const Matrix &matrix) const {
  if (width > 1 && !block.hasContiguousRows()) {
    BlockReader reader(scope, block.transpose(), width, table);
    return packColumns(block.rows.size, block.columns.size, matrix,
                       [&](Range lines, BlockReader::Visit visit) {
                         reader.read(lines, visit);
                       });
  }
  pack(BlockReader(scope, block, width, table), {0, block.rows.size}, matrix);
}

void Packer::pack(const BlockReader &reader, Range rows,
                  const Matrix &matrix) const {
  reader.read(rows, [&](Integer row, Integer column, Value lanes) {
    matrix.store(builder, builder.convert(lanes, matrix.element), row, column);
  });
}

void Packer::packColumns(
    Integer rows, Integer columns, const Matrix &matrix,
    function_ref<void(Range, BlockReader::Visit)> read) const {
  // A strip of columns is read as it lies in memory, then turned in registers.
  Matrix staged{matrix.element, staging, width, width, width * width};
  builder.loop(0, columns, width, [&](Integer column) {
    read(Range::clip(column, width, columns), [&](Integer line, Integer row,
                                                  Value lanes) {
      staged.store(builder, builder.convert(lanes, matrix.element), line, row);
    });
    staged.turn(builder, width, rows, matrix.from(builder, 0, column), width);
  });
}

void Packer::unpack(const Block &block,
                    function_ref<Value(Integer, Integer)> produce) const {
  // The outputs have shorter rows if they split the result's columns.
  Value followed = codegen::getFollowed(block.tensor);
  Integer run = scope.getColumns(followed);
  bool hasRuns = followed != block.tensor && !run.isMultipleOf(width);
  builder.loop(0, block.rows.size, 1, [&](Integer row) {
    auto finish = [&](Integer column, Value mask) {
      Value lanes = produce(row, column);
      // With one column, the outputs' own columns are another dimension.
      if (width > 1 && scope.getSizes(block.tensor).back().isSameAs(1)) {
        lanes = vector::ExtractOp::create(builder, lanes, 0);
        Elements(scope, 1).finish(block.tensor, lanes,
                                  block.locate(row, column, 1));
        return;
      }
      Elements(scope, width, mask)
          .finish(block.tensor, lanes, block.locate(row, column, width));
    };
    if (hasRuns)
      coverRuns(block.columns, run, finish);
    else
      builder.vectorLoop(block.columns.size, width, finish);
  });
}

/// Covers `range` with vectors that cross no multiple of `run`. A run's last
/// vector overlaps the one before, which is faster than a mask.
void Packer::coverRuns(Range range, Integer run,
                       function_ref<void(Integer, Value)> body) const {
  builder.loop(
      range.first / run, divideUp(range.end(), run), 1, [&](Integer number) {
        Integer first = max(number * run, range.first) - range.first;
        Integer end = min((number + 1) * run, range.end()) - range.first;
        builder.branch(
            builder.less(end - first, width),
            [&] { body(first, builder.firstLanes(end - first, width)); },
            [&] {
              builder.loop(first, end, width, [&](Integer column) {
                body(min(column, end - width), {});
              });
            });
      });
}

} // namespace halfulp::cpu
