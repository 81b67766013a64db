#include "Decompositions.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;

/// The lanes of each of `blocks` blocks of `blockLength` terms along
/// `dimension`. The blocks and the lanes are the result's last two dimensions.
static Value fillLanes(TensorBuilder &builder, Combiner combiner, Value terms,
                       int64_t dimension, Extent blocks, Extent blockLength) {
  Type element = getElementTypeOrSelf(terms);
  Extent length = builder.shapeOf(terms)[dimension];
  Shape shape = dropDimensions(builder.shapeOf(terms), dimension);
  shape.append({blocks, kReductionLanes});
  return builder.generate(shape, element, [&](Point &at) {
    Coordinates source = at.coordinates();
    Scalar lane = source.pop_back_val();
    Span block = getBlock(builder, source.pop_back_val(), blockLength, length);
    return accumulate(
        builder, {block.first + lane, block.end},
        makeConstant(builder, ordered::getIdentity(combiner, element)),
        [&](Scalar position, Scalar running) {
          source.insert(source.begin() + dimension, position);
          return combine(combiner, running, builder.extract(terms, source));
        },
        kReductionLanes);
  });
}

/// Halves the last dimension of `lanes` until it is gone.
static Value foldLanes(TensorBuilder &builder, Combiner combiner, Value lanes) {
  Shape shape = builder.shapeOf(lanes);
  for (int64_t half = kReductionLanes / 2; half > 0; half /= 2) {
    shape.back() = half;
    lanes =
        builder.generate(shape, getElementTypeOrSelf(lanes), [&](Point &at) {
          Coordinates low = at.coordinates();
          Coordinates high = withLast(low, low.back() + builder.size(half));
          Scalar lower = builder.extract(lanes, low);
          return combine(combiner, lower, builder.extract(lanes, high));
        });
  }
  return builder.reshape(lanes, ArrayRef(shape).drop_back());
}

static Value reduceBlocks(TensorBuilder &builder, Combiner combiner,
                          Value terms, int64_t dimension, Extent blocks,
                          Extent blockLength) {
  return foldLanes(
      builder, combiner,
      fillLanes(builder, combiner, terms, dimension, blocks, blockLength));
}

Value sumBlocks(TensorBuilder &builder, Value terms, int64_t dimension,
                Extent blocks, Extent blockLength) {
  return reduceBlocks(builder, Combiner::Add, terms, dimension, blocks,
                      blockLength);
}

Values decompose(TensorBuilder &builder, ordered::ReduceOp op) {
  Value terms = op.getInput();
  int64_t dimension = op.getDimension();
  Combiner combiner = op.getCombiner();
  // Only a floating sum or product depends on its order.
  if (combiner == Combiner::Max || combiner == Combiner::Min ||
      getElementTypeOrSelf(terms).isInteger())
    return {builder.reduce(combiner, terms, dimension)};

  Shape shape = builder.shapeOf(op.getInit());
  Extent blocks =
      builder.countBlocks(builder.shapeOf(terms)[dimension], kReductionBlock);
  Value totals = reduceBlocks(builder, combiner, terms, dimension, blocks,
                              kReductionBlock);
  // A lane sum is never -0, so a lone one is its own lane sum.
  if (!blocks.isSameAs(1))
    totals = reduceBlocks(builder, combiner, totals, shape.size(), 1, blocks);
  return {builder.reshape(totals, shape)};
}

} // namespace halfulp::conversion
