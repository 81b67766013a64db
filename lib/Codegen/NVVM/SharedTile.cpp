#include "SharedTile.h"

using namespace mlir;

namespace halfulp::nvvm {

Matrix::Matrix(const KernelScope &scope, Value tensor, ArrayRef<Integer> batch)
    : tensor(tensor), batch(batch), rows(scope.getSizes(tensor)[batch.size()]),
      columns(scope.getSizes(tensor).back()) {}

Position Matrix::locate(const Coordinate &row, const Coordinate &column) const {
  Position position = batch;
  position.append({row, column});
  return position;
}

Value isInside(KernelBuilder &builder, Integer position, Integer first,
               int64_t extent, Integer size) {
  if (first.isMultipleOf(extent) && size.isMultipleOf(extent) &&
      !size.isSameAs(0))
    return {};
  return builder.less(position, size);
}

SharedTile SharedTile::forOperand(Device &device, Value tensor, int64_t rows,
                                  int64_t columns) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return {device, type.getElementType(), rows, columns,
          codegen::getContiguousDimension(tensor) == type.getRank() - 2};
}

SharedTile::SharedTile(Device &device, Type element, int64_t rows,
                       int64_t columns, bool columnMajor)
    : device(device), element(element), rows(rows), columns(columns),
      columnMajor(columnMajor),
      memory(device.allocateShared(element, (columnMajor ? columns : rows) *
                                                getPitch())) {}

int64_t SharedTile::getMaxWidth() const {
  return kVectorBytes / getByteWidth(element);
}

SharedTile SharedTile::transpose() const {
  SharedTile view = *this;
  std::swap(view.rows, view.columns);
  view.columnMajor = !columnMajor;
  return view;
}

SharedTile SharedTile::from(Integer row, Integer column) const {
  SharedTile view = *this;
  view.memory = getAddress(row, column);
  return view;
}

Value SharedTile::getAddress(Integer row, Integer column) const {
  if (columnMajor)
    std::swap(row, column);
  return device.builder.advance(memory, element, row * getPitch() + column);
}

Value SharedTile::load(Integer row, Integer column, int64_t width) const {
  return device.builder.load(element, getAddress(row, column), 0, width);
}

void SharedTile::store(Value lanes, Integer row, Integer column) const {
  device.builder.store(lanes, getAddress(row, column), 0);
}

void SharedTile::deal(const Matrix &matrix, Integer firstRow,
                      Integer firstColumn,
                      function_ref<void(const Piece &)> body) const {
  KernelBuilder &builder = device.builder;
  int64_t width = chooseWidth(
      columnMajor ? firstRow : firstColumn,
      chooseWidth(columnMajor ? matrix.rows : matrix.columns, getMaxWidth()));
  int64_t perLine = getLineLength() / width, count = rows * columns / width;
  builder.loop(0, count, device.threads, [&](Integer first) {
    Integer index = first + device.thread;
    builder.when(isInside(builder, index, first, device.threads, count), [&] {
      Integer line = index / perLine, along = index % perLine * width;
      Integer row = columnMajor ? along : line;
      Integer column = columnMajor ? line : along;
      Integer matrixRow = firstRow + row, matrixColumn = firstColumn + column;
      Value hasRow = isInside(builder, matrixRow, firstRow, rows, matrix.rows);
      Value hasColumn =
          isInside(builder, matrixColumn, firstColumn, columns, matrix.columns);
      body({row, column, width,
            matrix.locate(
                Coordinate::consecutive(matrixRow, columnMajor ? width : 1),
                Coordinate::consecutive(matrixColumn, columnMajor ? 1 : width)),
            builder.both(hasRow, hasColumn)});
    });
  });
}

void SharedTile::fill(const Matrix &matrix, Integer firstRow,
                      Integer firstColumn) const {
  deal(matrix, firstRow, firstColumn, [&](const Piece &piece) {
    Value lanes = device.builder.orZero(
        piece.isInside, codegen::getLanesType(element, piece.width), [&] {
          return Elements(device.scope, piece.width)
              .read(matrix.tensor, piece.position);
        });
    store(lanes, piece.row, piece.column);
  });
}

void SharedTile::finish(const Matrix &result, Integer firstRow,
                        Integer firstColumn) const {
  // Where the result's columns are not the matrix's, the width is 1.
  deal(result, firstRow, firstColumn, [&](const Piece &piece) {
    device.builder.when(piece.isInside, [&] {
      Value lanes = load(piece.row, piece.column, piece.width);
      Elements(device.scope, piece.width)
          .finish(result.tensor, lanes, piece.position);
    });
  });
}

} // namespace halfulp::nvvm
