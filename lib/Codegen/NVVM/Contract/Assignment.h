// Which part of a contraction a block computes.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_ASSIGNMENT_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_ASSIGNMENT_H

#include "../Matrix.h"
#include "Tiling.h"

namespace halfulp::nvvm::contract {

/// One tile of the product of two matrices, over some of their terms.
struct Assignment {
  /// The tile at `block`, a point of the grid of `tiles`, over all terms.
  /// Blocks that run together get a patch of tiles rather than a row of them,
  /// and so share more of L2.
  Assignment(KernelScope &scope, Contraction op, Tiles tiles,
             llvm::ArrayRef<Integer> block);

  /// One that has more dimensions than the result is its first matrix, and one
  /// that has fewer is the same for each of the result's.
  Matrix lhs, rhs, result;
  /// Where the tile starts in the result.
  Integer row, column;
  /// The terms. They end at a whole step, or where the two factors do.
  Integer begin, end;
};

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_ASSIGNMENT_H
