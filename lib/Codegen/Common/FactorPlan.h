// Which memory a GPU copies a factor from.

#ifndef HALFULP_LIB_CODEGEN_COMMON_FACTORPLAN_H
#define HALFULP_LIB_CODEGEN_COMMON_FACTORPLAN_H

#include "halfulp/Interfaces/ShapeResolver.h"

namespace halfulp::codegen {

/// Which of a chain of views to store, and how.
struct FactorPlan {
  size_t stored;
  /// The dimension of that one to pad, if any.
  std::optional<unsigned> padded;
  /// The dimension of the factor along which its lines then run.
  unsigned lines;
  bool hasDigits = false;
};

/// The elements of `tensor` in the unit of alignment.
int64_t getMultiple(mlir::Value tensor);

/// Whether the kernel is to decode `factor` itself, which then has no memory.
/// `chain` has the views that lead to it, after what they view.
bool isDecodedInPlace(llvm::ArrayRef<mlir::Value> chain,
                      mlir::OpOperand &factor);

/// `chain` is an argument or a computed tensor, and the views that lead from it
/// to `factor`. There is no plan if the factor's lines have to run down its
/// columns, and do so in none of those.
std::optional<FactorPlan> planFactor(ShapeResolver &sizes,
                                     llvm::ArrayRef<mlir::Value> chain,
                                     mlir::OpOperand &factor);

/// The dimension of a contraction's `factor` that has the terms.
unsigned getTermDimension(mlir::OpOperand &factor);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_FACTORPLAN_H
