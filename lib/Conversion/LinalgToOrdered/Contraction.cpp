// Upstream's inferContractionDims leaves out the loops that it cannot place, so
// the loops are sorted here, where every one must find a place.

#include "Reductions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::conversion {
namespace {

struct Contraction {
  OpOperand *lhs;
  OpOperand *rhs;
  Dimensions batch, rows, columns, terms;
};

} // namespace

/// The input whose element `factor` is, perhaps widened.
static OpOperand *matchFactor(linalg::LinalgOp op, Value factor) {
  if (auto widened = factor.getDefiningOp<arith::ExtFOp>())
    factor = widened.getIn();
  auto argument = dyn_cast<BlockArgument>(factor);
  if (!argument || argument.getOwner() != op.getBlock() ||
      !isa<BFloat16Type, Float16Type, Float32Type, Float64Type>(
          factor.getType()))
    return nullptr;
  OpOperand *input = op.getMatchingOpOperand(argument);
  return !op.isScalar(input) &&
                 op.getMatchingIndexingMap(input).isProjectedPermutation()
             ? input
             : nullptr;
}

static std::optional<Contraction> matchContraction(Reduction reduction) {
  linalg::LinalgOp op = reduction.op;
  Operation *product = reduction.term
                           ? reduction.term.getDefiningOp<arith::MulFOp>()
                           : reduction.step;
  if (reduction.combiner != ordered::Combiner::Add || !product ||
      !llvm::all_of(op.getBlock()->without_terminator(),
                    [](Operation &step) { return isMemoryEffectFree(&step); }))
    return std::nullopt;
  Contraction match{};
  match.lhs = matchFactor(op, product->getOperand(0));
  match.rhs = matchFactor(op, product->getOperand(1));
  if (!match.lhs || !match.rhs || match.lhs == match.rhs)
    return std::nullopt;

  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray())) {
    bool inLhs = op.getMatchingIndexingMap(match.lhs).isFunctionOfDim(loop);
    bool inRhs = op.getMatchingIndexingMap(match.rhs).isFunctionOfDim(loop);
    bool isParallel = iterator == utils::IteratorType::parallel;
    if (inLhs && inRhs)
      (isParallel ? match.batch : match.terms).push_back(loop);
    else if (isParallel && (inLhs || inRhs))
      (inLhs ? match.rows : match.columns).push_back(loop);
    else
      return std::nullopt;
  }
  return match;
}

bool isContraction(Reduction reduction) {
  return matchContraction(reduction).has_value();
}

static Dimensions join(ArrayRef<int64_t> batch, ArrayRef<int64_t> rows,
                       ArrayRef<int64_t> columns) {
  return llvm::to_vector_of<int64_t>(
      llvm::concat<const int64_t>(batch, rows, columns));
}

Combined buildContraction(TensorBuilder &builder, Reduction reduction,
                          ArrayRef<Extent> extents, int64_t segment) {
  Contraction match = *matchContraction(reduction);
  auto asMatrices = [&](OpOperand *factor, ArrayRef<int64_t> rows,
                        ArrayRef<int64_t> columns) {
    Dimensions own = getLoops(reduction.op.getMatchingIndexingMap(factor));
    Dimensions permutation = llvm::map_to_vector(
        join(match.batch, rows, columns),
        [&](int64_t loop) { return getPosition(own, loop); });
    Value tensor = builder.transpose(factor->get(), permutation);
    size_t first = match.batch.size();
    tensor = builder.flatten(tensor, first, first + rows.size());
    return builder.flatten(tensor, first + 1, first + 1 + columns.size());
  };
  Value lhs = asMatrices(match.lhs, match.rows, match.terms);
  Value rhs = asMatrices(match.rhs, match.terms, match.columns);
  Value product = builder.contract(
      lhs, rhs, getElementTypeOrSelf(reduction.init->get()), segment);
  Dimensions loops = join(match.batch, match.rows, match.columns);
  return {builder.reshape(product, getExtents(extents, loops)), loops};
}

} // namespace halfulp::conversion
