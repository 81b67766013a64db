#include "Lookup.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;

namespace halfulp::conversion {

void require(TensorBuilder &builder, Scalar condition, const Twine &complaint) {
  StringRef name = builder.getReplacedOp()->getName().getStringRef();
  cf::AssertOp::create(builder, condition.getValue(),
                       ("'" + name + "' " + complaint).str());
}

Scalar checkIndex(TensorBuilder &builder, Scalar index, Extent extent,
                  std::optional<Scalar> ignored) {
  Scalar inRange =
      (index >= 0) & (index < builder.size(extent).to(index.getType()));
  require(builder, ignored ? inRange | *ignored : inRange,
          "has an index out of range");
  return select(inRange, index, 0);
}

Value gather(TensorBuilder &builder, Value input, ValueRange positions,
             ArrayRef<Extent> shape) {
  int64_t leading =
      shape.size() - (builder.shapeOf(input).size() - positions.size());
  return builder.generate(shape, getElementTypeOrSelf(input), [&](Point &at) {
    SmallVector<Scalar> source;
    for (Value position : positions) {
      int64_t rank = builder.shapeOf(position).size();
      source.push_back(
          at.exact(position, getDimensions(leading - rank, leading))
              .to(builder.getIndexType()));
    }
    source.append(at.coordinates(leading));
    return builder.extract(input, source);
  });
}

Scalar readRow(TensorBuilder &builder, Point &at, Value matrix, Scalar row) {
  return builder.extract(matrix, {maximum(row, 0).to(builder.getIndexType()),
                                  at.coordinate(at.getShape().size() - 1)});
}

Value scatter(TensorBuilder &builder, ordered::Combiner combiner,
              Value destinations, Value updates, Extent rows, Value start) {
  Shape shape = {rows, builder.shapeOf(updates).back()};
  Value init = builder.empty(shape, getElementTypeOrSelf(updates));
  return builder.withShape(ordered::ScatterOp::create(builder, init.getType(),
                                                      combiner, destinations,
                                                      updates, start, init),
                           shape);
}

} // namespace halfulp::conversion
