#include "Decompositions.h"
#include "halfulp/Support/Target.h"

using namespace mlir;

namespace halfulp::conversion {

/// The lanes of each of `blocks` blocks of `blockLength` terms along
/// `dimension`. The blocks and the lanes are the result's last two dimensions.
static Value fillLanes(TensorBuilder &builder, Value terms, int64_t dimension,
                       Extent blocks, Extent blockLength) {
  Type element = getElementTypeOrSelf(terms);
  Extent length = builder.shapeOf(terms)[dimension];
  Shape shape = dropDimensions(builder.shapeOf(terms), dimension);
  shape.append({blocks, kReductionLanes});
  return builder.generate(shape, element, [&](Point &at) {
    Coordinates source = at.coordinates();
    Scalar lane = source.pop_back_val();
    Span block = getBlock(builder, source.pop_back_val(), blockLength, length);
    return accumulate(
        builder, {block.first + lane, block.end}, at.constant(0),
        [&](Scalar position, Scalar running) {
          source.insert(source.begin() + dimension, position);
          return running + builder.extract(terms, source);
        },
        kReductionLanes);
  });
}

/// Halves the last dimension of `lanes` until it is gone.
static Value foldLanes(TensorBuilder &builder, Value lanes) {
  Shape shape = builder.shapeOf(lanes);
  for (int64_t half = kReductionLanes / 2; half > 0; half /= 2) {
    shape.back() = half;
    lanes =
        builder.generate(shape, getElementTypeOrSelf(lanes), [&](Point &at) {
          Coordinates low = at.coordinates();
          Coordinates high = withLast(low, low.back() + builder.size(half));
          return builder.extract(lanes, low) + builder.extract(lanes, high);
        });
  }
  return builder.reshape(lanes, ArrayRef(shape).drop_back());
}

Value sumBlocks(TensorBuilder &builder, Value terms, int64_t dimension,
                Extent blocks, Extent blockLength) {
  return foldLanes(builder,
                   fillLanes(builder, terms, dimension, blocks, blockLength));
}

Values decompose(TensorBuilder &builder, ordered::ReduceOp op) {
  Value terms = op.getInput();
  int64_t dimension = op.getDimension();
  // Only a floating sum depends on its order.
  if (op.getCombiner() != ordered::Combiner::Add ||
      getElementTypeOrSelf(terms).isInteger())
    return {builder.reduce(op.getCombiner(), terms, dimension)};

  Shape shape = builder.shapeOf(op.getInit());
  Extent blocks =
      builder.countBlocks(builder.shapeOf(terms)[dimension], kReductionBlock);
  Value sums = sumBlocks(builder, terms, dimension, blocks, kReductionBlock);
  // A lane sum is never -0, so a lone one is its own lane sum.
  if (!blocks.isSameAs(1))
    sums = sumBlocks(builder, sums, shape.size(), 1, blocks);
  return {builder.reshape(sums, shape)};
}

} // namespace halfulp::conversion
