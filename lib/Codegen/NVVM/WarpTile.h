// Products of tiles, for contractions and attention.

#ifndef HALFULP_LIB_CODEGEN_NVVM_WARPTILE_H
#define HALFULP_LIB_CODEGEN_NVVM_WARPTILE_H

#include "SharedTile.h"

namespace halfulp::nvvm {

/// Each side of a tile is a multiple of this, the rows of `mma.sync`.
inline constexpr int64_t kTileUnit = 16;

/// The terms of one `mma.sync`: 16, or 32 of FP8.
inline int64_t getUnitTerms(mlir::Type element) {
  return 2 * kVectorBytes / getByteWidth(element);
}

/// A warp's part of a block's tile, in registers.
///
/// It is laid out as the accumulators of `mma.sync` are. The warp is eight
/// *quads* of threads. Rows are dealt to the quads, and pairs of columns to the
/// threads of each. A thread numbers its own rows and columns from 0.
class WarpTile {
public:
  static constexpr int64_t kQuadThreads = 4, kQuads = 8, kPair = 2;
  /// Four registers for each 16 rows or columns.
  using Fragments = Values;

  /// Zeros, at `firstRow` and `firstColumn` of the block's tile.
  WarpTile(Device &device, mlir::Type element, int64_t rows, int64_t columns,
           Integer firstRow, Integer firstColumn = 0);

  mlir::Type getElementType() const { return values.front().getType(); }
  int64_t getRows() const { return rows; }
  int64_t getColumns() const { return columns; }
  int64_t getOwnRows() const { return rows / kQuads; }
  int64_t getOwnColumns() const { return columns / kQuadThreads; }
  /// Where the warp's tile lies in the block's.
  Integer getFirstRow() const { return firstRow; }
  Integer getFirstColumn() const { return firstColumn; }
  /// Where this thread's first element does.
  Integer getThreadRow() const { return threadRow; }
  Integer getThreadColumn() const { return threadColumn; }
  /// How far the others lie from it.
  static int64_t getRowOffset(int64_t ownRow) { return ownRow * kQuads; }
  static int64_t getColumnOffset(int64_t ownColumn) {
    return ownColumn / kPair * kPair * kQuadThreads + ownColumn % kPair;
  }

  llvm::MutableArrayRef<mlir::Value> operator[](int64_t ownRow);
  llvm::ArrayRef<mlir::Value> operator[](int64_t ownRow) const;
  /// Combines a row, in the order of a lane sum. Its whole quad gets that.
  mlir::Value combineRow(int64_t ownRow, ordered::Combiner combiner) const;

  /// Tiles of one 16-bit type, or of FP8, go through the tensor cores if the
  /// sums are f32. Any others are widened, and go through true FMAs.
  static bool usesTensorCores(mlir::Type lhs, mlir::Type rhs, mlir::Type sum);

  /// Continues each element's chain by the terms of `lhs` times `rhs`, tiles of
  /// the whole block.
  void addProduct(const SharedTile &lhs, const SharedTile &rhs);
  /// The same for a `lhs` in registers, which has this tile's rows.
  void addProduct(const WarpTile &lhs, const SharedTile &rhs);

  /// The tensor cores' registers for one unit of terms from `term` on, and this
  /// tile's rows or columns. An FP8 tile must have its lines along the terms.
  Fragments loadLhs(const SharedTile &lhs, Integer term) const;
  Fragments loadRhs(const SharedTile &rhs, Integer term) const;
  /// The same for this tile itself, of 16-bit elements, as a left factor.
  Fragments asLhs(int64_t term) const;
  /// Continues each chain by those terms, whose type is `element`. Only FP8 may
  /// have another on the right.
  void addProduct(llvm::ArrayRef<mlir::Value> lhs,
                  llvm::ArrayRef<mlir::Value> rhs, mlir::Type element,
                  mlir::Type rhsElement = {});

  /// Adds to each element that of `part`, which has the same shape.
  void add(const WarpTile &part);

  /// This thread's elements, row by row.
  Values values;

private:
  /// For each term, a factor's element for each own row or column.
  using Factors = llvm::SmallVector<Values, 4>;
  Factors loadRows(const SharedTile &own, int64_t term, int64_t terms) const;
  Factors loadColumns(const SharedTile &own, int64_t term, int64_t terms) const;
  void addOuterProduct(mlir::ValueRange lhs, mlir::ValueRange rhs);

  Device &device;
  int64_t rows, columns;
  Integer firstRow, firstColumn;
  /// Of this thread's first element.
  Integer threadRow, threadColumn;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_WARPTILE_H
