#include "Lines.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace halfulp::conversion {

Value scan(TensorBuilder &builder, ordered::Combiner combiner, Value terms,
           int64_t dimension, bool reverse) {
  Shape shape = builder.shapeOf(terms);
  Value init = builder.empty(shape, getElementTypeOrSelf(terms));
  return builder.withShape(ordered::ScanOp::create(builder, init.getType(),
                                                   combiner, terms, init,
                                                   dimension, reverse),
                           shape);
}

/// The permutation that makes `dimension` the last.
static Dimensions moveLast(int64_t dimension, int64_t rank) {
  Dimensions order = getDimensions(0, rank);
  order.erase(order.begin() + dimension);
  order.push_back(dimension);
  return order;
}

Value toRows(TensorBuilder &builder, Value tensor, int64_t dimension) {
  int64_t rank = std::ssize(builder.shapeOf(tensor));
  return builder.flatten(builder.transpose(tensor, moveLast(dimension, rank)),
                         0, rank - 1);
}

Value fromRows(TensorBuilder &builder, Value rows, ArrayRef<Extent> shape,
               int64_t dimension) {
  Dimensions order = moveLast(dimension, std::ssize(shape));
  return builder.transpose(
      builder.reshape(rows, applyPermutation(shape, order)),
      invertPermutationVector(order));
}

} // namespace halfulp::conversion
