// The inner loop of every contraction.

#ifndef HALFULP_LIB_CODEGEN_CPU_REGISTERTILE_H
#define HALFULP_LIB_CODEGEN_CPU_REGISTERTILE_H

#include "Matrix.h"

namespace halfulp::cpu {

/// A tile of a product whose sums all stay in registers.
///
/// This is not `vector.contract`, whose lowering leaves it to LLVM whether a
/// multiply-add is fused (N4).
struct RegisterTile {
  /// The tile of `vectors` across that fills the machine's registers.
  RegisterTile(const Machine &machine, mlir::Type element, int64_t vectors);

  int64_t getColumns() const { return vectors * width; }

  /// The left factor of a product, which is read an element at a time.
  struct Left {
    Matrix matrix;
    /// Whether the matrix's rows are the terms.
    bool transposed;

    /// The factor without its first `terms`.
    Left skip(KernelBuilder &builder, Integer terms) const;
  };

  /// What to ask the caches for while multiplying.
  struct Fetches {
    /// As a `PrefetchQueue` gives them, or null to ask for nothing.
    mlir::Value lines;
    /// Consecutive memory as large as the tile's sums.
    mlir::Value sums;
  };

  /// Continues the chain of each of `sums`, or starts from +0 if there are
  /// none, through `depth` terms of the tile at `row` and `column`.
  KernelBuilder::Values multiply(KernelBuilder &builder, const Left &left,
                                 const Matrix &right, Integer row,
                                 Integer column, Integer depth,
                                 KernelBuilder::Values sums,
                                 Fetches fetches = {}) const;

  KernelBuilder::Values load(KernelBuilder &builder, const Matrix &tile) const;
  void store(KernelBuilder &builder, mlir::ValueRange sums,
             const Matrix &tile) const;

  /// Runs `body` on the row and the column of each tile that covers a matrix.
  void cover(KernelBuilder &builder, Integer rowCount, Integer columnCount,
             llvm::function_ref<void(Integer, Integer)> body) const;

  int64_t rows, vectors, width;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_REGISTERTILE_H
