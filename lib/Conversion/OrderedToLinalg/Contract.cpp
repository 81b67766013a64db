#include "Decompositions.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::conversion {

Scalar continueChain(TensorBuilder &builder, Scalar start, Value lhs, Value rhs,
                     const Coordinates &coordinates, Span terms) {
  return accumulate(builder, terms, start, [&](Scalar term, Scalar chain) {
    Coordinates inRhs = coordinates;
    inRhs.end()[-2] = term;
    Scalar a =
        builder.extract(lhs, withLast(coordinates, term)).to(chain.getType());
    Scalar b = builder.extract(rhs, inRhs).to(chain.getType());
    return a.apply<math::FmaOp>(b, chain);
  });
}

Values decompose(TensorBuilder &builder, ordered::ContractOp op) {
  Extent terms = builder.shapeOf(op.getLhs()).back();
  Span segments = getAll(builder, builder.countBlocks(terms, op.getSegment()));
  return {builder.generate(
      builder.shapeOf(op.getInit()), getElementTypeOrSelf(op.getInit()),
      [&](Point &at) {
        Coordinates here = at.coordinates();
        Scalar zero = at.constant(0);
        return accumulate(
            builder, segments, zero, [&](Scalar segment, Scalar total) {
              return total + continueChain(builder, zero, op.getLhs(),
                                           op.getRhs(), here,
                                           getBlock(builder, segment,
                                                    op.getSegment(), terms));
            });
      })};
}

} // namespace halfulp::conversion
