#include "Decompositions.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::conversion {

/// `chain` after one more multiply-add.
static Scalar addProduct(Scalar chain, Scalar lhs, Scalar rhs) {
  Scalar a = lhs.to(chain.getType());
  return a.apply<math::FmaOp>(rhs.to(chain.getType()), chain);
}

Scalar continueChain(TensorBuilder &builder, Scalar start, Value lhs, Value rhs,
                     const Coordinates &coordinates, Span terms) {
  return accumulate(builder, terms, start, [&](Scalar term, Scalar chain) {
    Coordinates inRhs = coordinates;
    inRhs.end()[-2] = term;
    Scalar a = builder.extract(lhs, withLast(coordinates, term));
    return addProduct(chain, a, builder.extract(rhs, inRhs));
  });
}

/// The result of `op`, each of whose elements adds the chains of `terms` terms.
template <typename Op>
static Value addSegments(
    TensorBuilder &builder, Op op, Extent terms,
    function_ref<Scalar(Scalar start, const Coordinates &, Span)> chain) {
  Span segments = getAll(builder, builder.countBlocks(terms, op.getSegment()));
  return builder.generate(
      builder.shapeOf(op.getInit()), getElementTypeOrSelf(op.getInit()),
      [&](Point &at) {
        Coordinates here = at.coordinates();
        Scalar zero = at.constant(0);
        return accumulate(
            builder, segments, zero, [&](Scalar segment, Scalar total) {
              return total +
                     chain(zero, here,
                           getBlock(builder, segment, op.getSegment(), terms));
            });
      });
}

Values decompose(TensorBuilder &builder, ordered::ContractOp op) {
  return {addSegments(builder, op, builder.shapeOf(op.getLhs()).back(),
                      [&](Scalar start, const Coordinates &here, Span terms) {
                        return continueChain(builder, start, op.getLhs(),
                                             op.getRhs(), here, terms);
                      })};
}

Values decompose(TensorBuilder &builder, ordered::DotOp op) {
  return {addSegments(
      builder, op, builder.shapeOf(op.getLhs()).front(),
      [&](Scalar start, const Coordinates &here, Span terms) {
        return accumulate(
            builder, terms, start, [&](Scalar term, Scalar chain) {
              Coordinates inFactors = {term};
              inFactors.append(here);
              Scalar a = builder.extract(op.getLhs(), inFactors);
              return addProduct(chain, a,
                                builder.extract(op.getRhs(), inFactors));
            });
      })};
}

} // namespace halfulp::conversion
