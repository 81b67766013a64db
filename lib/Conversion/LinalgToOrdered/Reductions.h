// How a linalg op with reduction loops becomes ops of the ordered dialect.

#ifndef HALFULP_LIB_CONVERSION_LINALGTOORDERED_REDUCTIONS_H
#define HALFULP_LIB_CONVERSION_LINALGTOORDERED_REDUCTIONS_H

#include "../TensorBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace halfulp::conversion {

/// How one result of a linalg op combines its terms.
struct Reduction {
  mlir::linalg::LinalgOp op;
  mlir::OpOperand *init;
  ordered::Combiner combiner;
  /// The op in the body that takes the running result and one term.
  mlir::Operation *step;
  /// Null if the step is a `math.fma`, whose term is a product never rounded.
  mlir::Value term;
};

/// A reduction's terms, combined. Its dimensions are the op's parallel `loops`.
struct Combined {
  mlir::Value tensor;
  Dimensions loops;
};

/// Whether the reduction sums products of two inputs as a matmul does.
bool isContraction(Reduction reduction);

/// `extents` has the length of each of the op's loops.
Combined buildContraction(TensorBuilder &builder, Reduction reduction,
                          llvm::ArrayRef<Extent> extents, int64_t segment);
Combined buildReduction(TensorBuilder &builder, Reduction reduction,
                        llvm::ArrayRef<Extent> extents);

/// The entries of `extents` that `loops` name.
inline Shape getExtents(llvm::ArrayRef<Extent> extents,
                        llvm::ArrayRef<int64_t> loops) {
  return llvm::map_to_vector<4>(loops,
                                [&](int64_t loop) { return extents[loop]; });
}

/// Where `loop` stands among `loops`.
inline int64_t getPosition(llvm::ArrayRef<int64_t> loops, int64_t loop) {
  return llvm::find(loops, loop) - loops.begin();
}

/// The loops that a map of plain dimensions names, in its order.
inline Dimensions getLoops(mlir::AffineMap map) {
  return llvm::map_to_vector(
      llvm::seq(map.getNumResults()),
      [&](unsigned result) -> int64_t { return map.getDimPosition(result); });
}

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_LINALGTOORDERED_REDUCTIONS_H
