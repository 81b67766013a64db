#include "../FewTerms.h"
#include "Reductions.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace halfulp::conversion {

static Value reduceAlong(TensorBuilder &builder, ordered::Combiner combiner,
                         Value terms, int64_t dimension) {
  Shape shape = dropDimensions(builder.shapeOf(terms), dimension);
  Value init = builder.empty(shape, getElementTypeOrSelf(terms));
  return builder.withShape(ordered::ReduceOp::create(builder, init.getType(),
                                                     combiner, terms, init,
                                                     dimension),
                           shape);
}

/// The maximum or the minimum of the terms that are numbers, or NaN if none is.
static Value reduceNumbers(TensorBuilder &builder, ordered::Combiner combiner,
                           Value terms, int64_t dimension) {
  Type element = getElementTypeOrSelf(terms);
  auto reduce = [&](Formula ofNumber) {
    Value numbers =
        builder.generate(builder.shapeOf(terms), element, [&](Point &at) {
          Scalar identity =
              makeConstant(builder, ordered::getIdentity(combiner, element));
          return select(at(terms) == at(terms), ofNumber(at), identity);
        });
    return reduceAlong(builder, combiner, numbers, dimension);
  };
  Value extreme = reduce([&](Point &at) { return at(terms); });
  Value zeroIfAny = reduce([](Point &at) { return at.constant(0); });
  return builder.generate(builder.shapeOf(extreme), element, [&](Point &at) {
    return select(at(zeroIfAny) == 0.0, at(extreme), std::nan(""));
  });
}

static Value buildDot(TensorBuilder &builder, Reduction &reduction,
                      ArrayRef<Extent> extents, Chip chip) {
  auto getFactor = [&](unsigned factor) {
    Value all = buildTerms(builder, reduction, extents,
                           join(reduction.reduced, reduction.kept), factor);
    return builder.flatten(all, 0, reduction.reduced.size());
  };
  Value lhs = getFactor(0), rhs = getFactor(1);
  return builder.dot(lhs, rhs, reduction.getElementType(),
                     getSegmentLength(chip, ContractionRole::Forward));
}

/// Whether the reduction is a pool's, over windows of a few taps. Its terms are
/// then a view, which takes no memory however often it is read.
static bool hasSmallWindows(TensorBuilder &builder, Reduction &reduction,
                            ArrayRef<Extent> taps) {
  linalg::LinalgOp op = reduction.op;
  auto hasWindows = [&](OpOperand *input) {
    return llvm::any_of(op.getMatchingIndexingMap(input).getResults(),
                        llvm::IsaPred<AffineBinaryOpExpr>);
  };
  return reduction.step != Step::None && !reduction.skipsNan() &&
         llvm::all_of(llvm::drop_end(*op.getBlock(), 2),
                      llvm::IsaPred<CastOpInterface>) &&
         llvm::any_of(op.getDpsInputOperands(), hasWindows) &&
         llvm::all_of(taps, std::mem_fn(&Extent::isConstant)) &&
         isFew(builder.product(taps));
}

static Value writeOut(TensorBuilder &builder, Reduction &reduction,
                      ArrayRef<Extent> extents) {
  Value terms = buildTerms(builder, reduction, extents,
                           join(reduction.reduced, reduction.kept));
  ArrayRef<int64_t> taps = cast<RankedTensorType>(terms.getType())
                               .getShape()
                               .take_front(reduction.reduced.size());
  AffineMap kept = builder.getMultiDimIdentityMap(reduction.kept.size());
  return builder.generate(
      getExtents(extents, reduction.kept), reduction.getElementType(),
      [&](Point &at) {
        SmallVector<Scalar> lanes;
        for (int64_t tap : llvm::seq(llvm::product_of(taps))) {
          AffineMap map = kept;
          for (auto [axis, place] :
               llvm::enumerate(delinearize(tap, computeStrides(taps))))
            map = map.insertResult(builder.getAffineConstantExpr(place), axis);
          lanes.push_back(at.exact(terms, map));
        }
        return combineLanes(reduction.getCombiner(), lanes);
      });
}

Combined buildReduction(TensorBuilder &builder, Reduction &reduction,
                        ArrayRef<Extent> extents, Chip chip) {
  const Dimensions &kept = reduction.kept, &reduced = reduction.reduced;
  if (reduction.step == Step::AddProduct)
    return {buildDot(builder, reduction, extents, chip), kept};
  if (hasSmallWindows(builder, reduction, getExtents(extents, reduced)))
    return {writeOut(builder, reduction, extents), kept};

  // The reduced loops gather at the last of them, so that the innermost
  // dimension stays innermost.
  size_t first = reduced.empty()
                     ? 0
                     : llvm::lower_bound(kept, reduced.back()) - kept.begin();
  Dimensions loops = kept;
  loops.insert(loops.begin() + first, reduced.begin(), reduced.end());
  Value terms = buildTerms(builder, reduction, extents, loops);
  if (reduction.step == Step::None)
    return {builder.reshape(terms, getExtents(extents, kept)), kept};

  // Only a maximum or a minimum can be narrow, and widening that is exact.
  Type element = reduction.getElementType();
  if (isa<BFloat16Type, Float16Type>(element))
    terms = builder.convert(terms, builder.getF32Type());
  terms = builder.flatten(terms, first, first + reduced.size());
  Value result = (reduction.skipsNan() ? reduceNumbers : reduceAlong)(
      builder, reduction.getCombiner(), terms, first);
  return {builder.convert(result, element), kept};
}

} // namespace halfulp::conversion
