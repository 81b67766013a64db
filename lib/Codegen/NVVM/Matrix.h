// Matrices in global memory, and their edges.

#ifndef HALFULP_LIB_CODEGEN_NVVM_MATRIX_H
#define HALFULP_LIB_CODEGEN_NVVM_MATRIX_H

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

/// Whether the `extent` positions from `first` on are known to be below `size`,
/// given that `first` is below any `size` but 0.
bool isWholeTile(Integer first, int64_t extent, Integer size);

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_MATRIX_H
