// How a linalg op that combines terms becomes ops of the ordered dialect.

#ifndef HALFULP_LIB_CONVERSION_LINALGTOORDERED_REDUCTIONS_H
#define HALFULP_LIB_CONVERSION_LINALGTOORDERED_REDUCTIONS_H

#include "../IndexingMaps.h"
#include "../TensorBuilder.h"
#include "halfulp/Support/Target.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace halfulp::conversion {

/// How a running result takes a term.
enum class Step {
  /// It takes none: each element is computed at one point.
  None,
  Add,
  /// A `math.fma`, whose term is a product never rounded.
  AddProduct,
  Multiply,
  Max,
  Min,
  /// As `arith.maxnumf` and `minnumf` do, which pass over a NaN.
  MaxNumber,
  MinNumber,
};

/// How one result of a linalg op combines its terms.
struct Reduction {
  mlir::linalg::LinalgOp op;
  mlir::OpOperand *init;
  Step step;
  /// The loops that say which element a term is for, and the others.
  Dimensions kept, reduced;
  /// The values in the body that depend on any of the op's running results.
  llvm::DenseSet<mlir::Value> partial;
  /// Those that are this running result with some terms taken, or none.
  llvm::DenseSet<mlir::Value> continuing;

  mlir::Value getRunning() { return op.getMatchingBlockArgument(init); }
  mlir::Value getNext() { return op.getMatchingYieldValue(init)->get(); }
  mlir::Type getElementType() { return getRunning().getType(); }

  bool skipsNan() const {
    return step == Step::MaxNumber || step == Step::MinNumber;
  }
  ordered::Combiner getCombiner() const;
  /// The running result after it has taken `term`.
  Scalar take(Scalar running, Scalar term) const;
};

/// Reports a result that has no fixed order.
mlir::FailureOr<Reduction> matchReduction(mlir::linalg::LinalgOp op,
                                          mlir::OpOperand &init);

/// A reduction's terms, combined. Its dimensions are the kept `loops`.
struct Combined {
  mlir::Value tensor;
  Dimensions loops;
};

/// The map from a point whose dimensions are `loops` to all loops of `op`, of
/// which the others are 0.
mlir::AffineMap mapToLoops(mlir::linalg::LinalgOp op,
                           llvm::ArrayRef<int64_t> loops);

// In all of these, `extents` has the length of each of the op's loops.

/// A tensor of all terms, whose dimensions are `loops`. For `Step::AddProduct`
/// it holds one `factor` of each, and for `Step::None` the results.
mlir::Value buildTerms(TensorBuilder &builder, Reduction &reduction,
                       llvm::ArrayRef<Extent> extents,
                       llvm::ArrayRef<int64_t> loops, unsigned factor = 0);

/// Nothing unless the reduction is a matmul or a convolution of two inputs.
std::optional<Combined> buildContraction(TensorBuilder &builder,
                                         Reduction &reduction,
                                         llvm::ArrayRef<Extent> extents,
                                         Chip chip);
Combined buildReduction(TensorBuilder &builder, Reduction &reduction,
                        llvm::ArrayRef<Extent> extents, Chip chip);

/// Lays `combined` out as the destination is, and joins it to that.
mlir::Value joinDestination(TensorBuilder &builder, Reduction &reduction,
                            const Combined &combined);

/// The subscripts that `map` gives for a point.
llvm::SmallVector<Scalar> getSubscripts(TensorBuilder &builder, Point &at,
                                        mlir::AffineMap map);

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

/// Where each of `wanted` stands among `loops`.
inline Dimensions getPositions(llvm::ArrayRef<int64_t> loops,
                               llvm::ArrayRef<int64_t> wanted) {
  return llvm::map_to_vector(
      wanted, [&](int64_t loop) { return getPosition(loops, loop); });
}

/// The loops that a map of plain dimensions names, in its order.
inline Dimensions getLoops(mlir::AffineMap map) {
  return llvm::map_to_vector(
      llvm::seq(map.getNumResults()),
      [&](unsigned result) -> int64_t { return map.getDimPosition(result); });
}

template <typename... Lists>
Dimensions join(const Lists &...lists) {
  return llvm::to_vector_of<int64_t>(llvm::concat<const int64_t>(lists...));
}

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_LINALGTOORDERED_REDUCTIONS_H
