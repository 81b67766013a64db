#include "../Bounds.h"
#include "Reductions.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace halfulp::conversion {

/// The element of `input` at a point whose dimensions are the op's `loops`.
static Scalar readInput(TensorBuilder &builder, Point &at, linalg::LinalgOp op,
                        OpOperand *input, ArrayRef<int64_t> loops) {
  if (op.isScalar(input))
    return at.exact(input->get());
  AffineMap map = op.getMatchingIndexingMap(input);
  if (map.isProjectedPermutation())
    return at.exact(input->get(),
                    llvm::map_to_vector(getLoops(map), [&](int64_t loop) {
                      return getPosition(loops, loop);
                    }));

  // A back end takes only plain maps, so a window becomes a gather.
  SmallVector<Value> counters;
  for (int64_t loop : llvm::seq<int64_t>(loops.size()))
    counters.push_back(at.coordinate(getPosition(loops, loop)).getValue());
  SmallVector<Scalar> source;
  for (AffineExpr subscript : map.getResults())
    source.emplace_back(builder,
                        affine::expandAffineExpr(builder, builder.getLoc(),
                                                 subscript, counters, {}));
  Scalar element = builder.extract(input->get(), source);
  checkBounds(element.getValue().getDefiningOp<tensor::ExtractOp>(), op);
  return element;
}

/// The input that holds the terms just as `loops` want them, or null.
static Value findTerms(Reduction reduction, ArrayRef<int64_t> loops) {
  linalg::LinalgOp op = reduction.op;
  auto argument = dyn_cast<BlockArgument>(reduction.term);
  bool onlyCombines = op.getBlock()->getOperations().size() == 2;
  if (!onlyCombines || !argument || argument.getOwner() != op.getBlock())
    return {};
  OpOperand *input = op.getMatchingOpOperand(argument);
  AffineMap map = op.getMatchingIndexingMap(input);
  return map.isPermutation() && ArrayRef(getLoops(map)) == loops ? input->get()
                                                                 : Value();
}

/// A tensor of all the terms, whose dimensions are `loops`.
static Value buildTerms(TensorBuilder &builder, Reduction reduction,
                        ArrayRef<Extent> extents, ArrayRef<int64_t> loops) {
  if (Value terms = findTerms(reduction, loops))
    return terms;
  linalg::LinalgOp op = reduction.op;
  return builder.generate(
      getExtents(extents, loops), reduction.term.getType(), [&](Point &at) {
        IRMapping values;
        for (OpOperand *input : op.getDpsInputOperands())
          if (op.payloadUsesValueFromOperand(input))
            values.map(op.getMatchingBlockArgument(input),
                       readInput(builder, at, op, input, loops).getValue());

        Operation *yield = op.getBlock()->getTerminator();
        for (Operation &step : op.getBlock()->without_terminator()) {
          if (auto index = dyn_cast<linalg::IndexOp>(step))
            values.map(
                index.getResult(),
                at.coordinate(getPosition(loops, index.getDim())).getValue());
          else if (!llvm::is_contained(step.getUsers(), yield))
            builder.clone(step, values);
        }
        return Scalar(builder, values.lookupOrDefault(reduction.term));
      });
}

Combined buildReduction(TensorBuilder &builder, Reduction reduction,
                        ArrayRef<Extent> extents) {
  // The reduced loops gather at the last of them, so that the innermost
  // dimension stays innermost.
  Dimensions kept, reduced;
  size_t first = 0;
  for (auto [loop, iterator] :
       llvm::enumerate(reduction.op.getIteratorTypesArray())) {
    bool isKept = iterator == utils::IteratorType::parallel;
    (isKept ? kept : reduced).push_back(loop);
    if (!isKept)
      first = kept.size();
  }
  Dimensions loops = kept;
  loops.insert(loops.begin() + first, reduced.begin(), reduced.end());

  // Only a maximum or a minimum can be narrow, and widening that is exact.
  Type element = reduction.term.getType();
  Type working =
      isa<BFloat16Type, Float16Type>(element) ? builder.getF32Type() : element;
  Value terms =
      builder.convert(buildTerms(builder, reduction, extents, loops), working);
  terms = builder.flatten(terms, first, first + reduced.size());

  Shape shape = getExtents(extents, kept);
  Value init = builder.empty(shape, working);
  Value result = ordered::ReduceOp::create(
      builder, init.getType(), reduction.combiner, terms, init, first);
  return {builder.convert(builder.withShape(result, shape), element), kept};
}

} // namespace halfulp::conversion
