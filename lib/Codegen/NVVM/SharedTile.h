// Tiles of matrices in shared memory.

#ifndef HALFULP_LIB_CODEGEN_NVVM_SHAREDTILE_H
#define HALFULP_LIB_CODEGEN_NVVM_SHAREDTILE_H

#include "Device.h"

namespace halfulp::nvvm {

/// The last two dimensions of a tensor, at one position in the others.
struct Matrix {
  Matrix(const KernelScope &scope, mlir::Value tensor,
         llvm::ArrayRef<Integer> batch);

  Position locate(const Coordinate &row, const Coordinate &column) const;

  mlir::Value tensor;
  Position batch;
  /// Lower either to leave out what lies beyond.
  Integer rows, columns;
};

/// Whether `position` is below `size`, within a tile of `extent` that starts at
/// `first`, itself below any `size` but 0. Null if that is certain.
mlir::Value isInside(KernelBuilder &builder, Integer position, Integer first,
                     int64_t extent, Integer size);

/// A tile in shared memory, whose sides are multiples of 16. It is stored in
/// *lines*, its rows or its columns. Each is padded by 16 bytes, so that eight
/// in a row start in different banks, as `ldmatrix` likes them.
///
/// No method waits for the block: that is up to the caller.
class SharedTile {
public:
  /// Its lines run as memory does in `tensor`, so that copies are coalesced.
  static SharedTile forOperand(Device &device, mlir::Value tensor, int64_t rows,
                               int64_t columns);
  SharedTile(Device &device, mlir::Type element, int64_t rows, int64_t columns,
             bool columnMajor = false);

  mlir::Type getElementType() const { return element; }
  int64_t getRows() const { return rows; }
  int64_t getColumns() const { return columns; }
  bool isColumnMajor() const { return columnMajor; }
  /// The same memory, with rows for columns.
  SharedTile transpose() const;
  /// The same memory, counted from `row` and `column`. Constant positions in it
  /// are offsets in an instruction, and so take no registers.
  SharedTile from(Integer row, Integer column) const;

  mlir::Value getAddress(Integer row, Integer column) const;
  mlir::Value load(Integer row, Integer column, int64_t width = 1) const;
  void store(mlir::Value lanes, Integer row, Integer column) const;

  /// Has the block compute the part of `matrix` that starts at `firstRow` and
  /// `firstColumn`, with zeros beyond its edges.
  void fill(const Matrix &matrix, Integer firstRow, Integer firstColumn) const;
  /// The reverse, for a result of the anchor: the block computes and stores
  /// each output that follows it. The tile must be row-major.
  void finish(const Matrix &result, Integer firstRow,
              Integer firstColumn) const;

private:
  /// A vector of the tile, and where it lies in a matrix.
  struct Piece {
    Integer row, column;
    int64_t width;
    Position position;
    /// Null if it is certain.
    mlir::Value isInside;
  };
  /// Deals the tile to the block's threads, in vectors along its lines.
  void deal(const Matrix &matrix, Integer firstRow, Integer firstColumn,
            llvm::function_ref<void(const Piece &)> body) const;
  int64_t getLineLength() const { return columnMajor ? rows : columns; }
  int64_t getMaxWidth() const;
  int64_t getPitch() const { return getLineLength() + getMaxWidth(); }

  Device &device;
  mlir::Type element;
  int64_t rows, columns;
  bool columnMajor;
  mlir::Value memory;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_SHAREDTILE_H
