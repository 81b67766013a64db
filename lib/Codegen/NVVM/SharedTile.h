// Tiles of matrices in shared memory.

#ifndef HALFULP_LIB_CODEGEN_NVVM_SHAREDTILE_H
#define HALFULP_LIB_CODEGEN_NVVM_SHAREDTILE_H

#include "Device.h"

namespace halfulp::nvvm {

/// A tile in shared memory, whose sides are multiples of 16, in one or more
/// *stages*. It is stored in *lines*, its rows or its columns.
///
/// The lines are cut into *slabs* of 128, 64 or 32 bytes, the most that divides
/// them, and each slab has all its lines together. There a line's 16-byte
/// *chunks* are permuted by the line's number, as TMA's swizzles do it. So
/// neither one chunk of eight lines, which `ldmatrix` reads, nor 128
/// consecutive bytes, which `cp.async` writes, meet in a bank.
///
/// No method waits for the block: that is up to the caller.
class SharedTile {
public:
  /// Its lines run as memory does in `tensor`, so that copies are coalesced.
  static SharedTile forOperand(Device &device, mlir::Value tensor, int64_t rows,
                               int64_t columns, int64_t stages = 1);
  SharedTile(Device &device, mlir::Type element, int64_t rows, int64_t columns,
             bool columnMajor = false, int64_t stages = 1);

  mlir::Type getElementType() const { return element; }
  int64_t getRows() const { return rows; }
  int64_t getColumns() const { return columns; }
  bool isColumnMajor() const { return columnMajor; }
  /// In elements.
  int64_t getChunkLength() const;
  int64_t getSlabLength() const;
  int64_t getLines() const { return columnMajor ? columns : rows; }
  int64_t getLineLength() const { return columnMajor ? rows : columns; }
  /// Of one stage.
  int64_t getBytes() const { return rows * columns * getByteWidth(element); }
  /// The bytes from the origin to a place, if the origin starts a slab and
  /// both are on lines that 8 divides. The swizzle leaves those lines alone.
  int64_t getDistance(int64_t row, int64_t column) const;

  /// The same memory, with rows for columns.
  SharedTile transpose() const;
  SharedTile inStage(Integer stage) const;
  /// The same memory, counted from `row` and `column`. Constant positions in it
  /// take few registers, since most of each is an offset in an instruction.
  /// Adding one to a varying `row` or `column` must not carry, as it does not
  /// where lanes, units and warps each have bits of their own.
  SharedTile from(Integer row, Integer column) const;

  mlir::Value getAddress(Integer row, Integer column) const;
  /// A vector lies within one chunk.
  mlir::Value load(Integer row, Integer column, int64_t width = 1) const;
  void store(mlir::Value lanes, Integer row, Integer column) const;

private:
  /// A line, and an element along it.
  template <typename T>
  struct Place {
    T line = 0, along = 0;
  };
  /// The offset of a place is its line's start plus its offset from there.
  Integer getLineStart(Place<Integer> place) const;
  Integer getOffsetInLine(Place<Integer> place) const;

  Device &device;
  mlir::Type element;
  int64_t rows, columns;
  bool columnMajor;
  mlir::Value memory;
  Integer stageOffset;
  /// The origin is their sum.
  Place<Integer> varying;
  Place<int64_t> fixed;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_SHAREDTILE_H
