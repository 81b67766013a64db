#include "Reductions.h"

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

Combined buildReduction(TensorBuilder &builder, Reduction &reduction,
                        ArrayRef<Extent> extents, Chip chip) {
  const Dimensions &kept = reduction.kept, &reduced = reduction.reduced;
  if (reduction.step == Step::AddProduct)
    return {buildDot(builder, reduction, extents, chip), kept};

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
