// Matrices in scratch memory, and copies between them and tensors.

#ifndef HALFULP_LIB_CODEGEN_CPU_MATRIX_H
#define HALFULP_LIB_CODEGEN_CPU_MATRIX_H

#include "Block.h"

namespace halfulp::cpu {

/// A matrix whose rows are consecutive in memory. Its columns may be cut into
/// panels, each a matrix of its own.
struct Matrix {
  mlir::Type element;
  mlir::Value data;
  Integer rowStride;
  /// 0 if there are no panels.
  int64_t panelColumns = 0;
  Integer panelStride = 0;

  Integer getOffset(Integer row, Integer column) const;
  mlir::Value load(KernelBuilder &builder, Integer row, Integer column,
                   int64_t width) const;
  void store(KernelBuilder &builder, mlir::Value lanes, Integer row,
             Integer column) const;
  /// The matrix that starts at an element of this one, and ends with its panel.
  Matrix from(KernelBuilder &builder, Integer row, Integer column) const;
  /// The matrix without its first `rows`, in all its panels.
  Matrix skip(KernelBuilder &builder, Integer rows) const;
  /// Zeroes whole vectors that cover the first rows and columns.
  void clear(KernelBuilder &builder, Integer rows, Integer columns,
             int64_t width) const;
  /// Transposes whole squares of vectors that cover them into `to`.
  void turn(KernelBuilder &builder, Integer rows, Integer columns,
            const Matrix &to, int64_t width) const;
};

/// Copies blocks to matrices and back, `width` lanes at a time.
class Packer {
public:
  /// The elements of scratch memory that transposing a block takes.
  static Integer getStagingSize(Integer rows, int64_t width);

  /// `table` is for `BlockReader`.
  Packer(KernelScope &scope, int64_t width, mlir::Value staging,
         mlir::Value table = {})
      : scope(scope), builder(scope.getBuilder()), width(width),
        staging(staging), table(table) {}

  /// Evaluates `block` into `matrix`, widened to its element type. It writes
  /// whole vectors, and to transpose, whole squares of them.
  void pack(const Block &block, const Matrix &matrix) const;

  /// Evaluates `rows` of the block that `reader` reads.
  void pack(const BlockReader &reader, Range rows, const Matrix &matrix) const;

  /// Fills `matrix` with the lines that `read` visits, as its columns.
  void
  packColumns(Integer rows, Integer columns, const Matrix &matrix,
              llvm::function_ref<void(Range, BlockReader::Visit)> read) const;

  /// Gives `block`, which is of a result of the kernel's anchor, to the
  /// outputs. `produce` gives the lanes at a row and a column of the block.
  void unpack(const Block &block,
              llvm::function_ref<mlir::Value(Integer, Integer)> produce) const;

private:
  void coverRuns(Range range, Integer run,
                 llvm::function_ref<void(Integer, mlir::Value)> body) const;

  KernelScope &scope;
  KernelBuilder &builder;
  int64_t width;
  mlir::Value staging, table;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_MATRIX_H
