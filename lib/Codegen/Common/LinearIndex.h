// The indices with which a generic may read its inputs.

#ifndef HALFULP_LIB_CODEGEN_COMMON_LINEARINDEX_H
#define HALFULP_LIB_CODEGEN_COMMON_LINEARINDEX_H

#include "mlir/IR/AffineMap.h"

namespace halfulp::codegen {

/// A constant plus multiples of loops, such as a window's `2 * o + k`.
struct LinearIndex {
  struct Term {
    unsigned loop;
    /// Never 0.
    int64_t scale;
  };
  int64_t constant = 0;
  llvm::SmallVector<Term, 2> terms;

  /// Nothing if `index` is of another form, or its numbers overflow.
  static std::optional<LinearIndex> match(mlir::AffineExpr index);
  /// `index` must be of this form.
  static LinearIndex get(mlir::AffineExpr index);
};

/// Whether each result of `map` is a `LinearIndex`.
bool isLinear(mlir::AffineMap map);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_LINEARINDEX_H
