#include "halfulp/Dialect/Train/Index.h"

#include "Lowerings.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;

namespace halfulp::conversion {

// Indices are checked in a generic of their own shape, so that a row's index is
// checked once and not for each of its elements.

Scalar checkIndex(TensorBuilder &builder, Scalar index, Extent extent,
                  std::optional<Scalar> ignored) {
  Scalar inRange =
      (index >= 0) & (index < builder.size(extent).to(index.getType()));
  StringRef name = builder.getReplacedOp()->getName().getStringRef();
  cf::AssertOp::create(builder,
                       (ignored ? inRange | *ignored : inRange).getValue(),
                       ("'" + name + "' has an index out of range").str());
  return select(inRange, index, 0);
}

/// Reads `input` at `positions`, a checked i64 tensor for each leading
/// dimension. They broadcast to the result's leading dimensions.
static Value gather(TensorBuilder &builder, Value input, ValueRange positions,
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

/// The gradient `result` of a gather. `destinations` count rows of its first
/// `indexed` dimensions, and have the leading dimensions of `gradient`.
static Value scatter(TensorBuilder &builder, Value destinations, Value gradient,
                     Value result, size_t indexed) {
  Shape shape = builder.shapeOf(result);
  Type working = getWorkingType(result);
  Extent count = builder.product(builder.shapeOf(destinations));
  Extent rows = builder.product(ArrayRef(shape).take_front(indexed));
  Extent width = builder.product(ArrayRef(shape).drop_front(indexed));

  Value indices = builder.reshape(destinations, count);
  Value updates =
      builder.reshape(builder.convert(gradient, working), {count, width});
  Value init = builder.empty({rows, width}, working);
  Value sums = ordered::ScatterOp::create(builder, init.getType(),
                                          ordered::Combiner::Add, indices,
                                          updates, /*start=*/Value(), init);
  return builder.reshape(builder.withShape(sums, {rows, width}), shape);
}

/// `row` of each of the op's indices, checked.
template <typename Op>
static Value mapRows(TensorBuilder &builder, Op op,
                     function_ref<Scalar(Scalar)> row) {
  Extent rows = builder.shapeOf(op.getWeight()).front();
  return builder.generate(
      builder.shapeOf(op.getIndices()), builder.getI64Type(), [&](Point &at) {
        return row(checkIndex(builder, at(op.getIndices()), rows));
      });
}

static Value lowerEmbedding(TensorBuilder &builder, train::EmbeddingOp op) {
  Value rows = mapRows(builder, op, [](Scalar row) { return row; });
  return gather(builder, op.getWeight(), rows, builder.shapeOf(op));
}

static Value lowerEmbeddingBackward(TensorBuilder &builder,
                                    train::EmbeddingBackwardOp op) {
  constexpr int kNoRow = -1;
  IntegerAttr padding = op.getPaddingIndexAttr();
  Value rows = mapRows(builder, op, [&](Scalar row) {
    return padding ? select(row == makeConstant(builder, padding), kNoRow, row)
                   : row;
  });
  return scatter(builder, rows, op.getGradient(), op, /*indexed=*/1);
}

/// The op's indices, counted from the start and checked.
template <typename Op>
static Values getPositions(TensorBuilder &builder, Op op) {
  Shape input = builder.shapeOf(op.getInput());
  Values positions;
  for (auto [dimension, indices] : llvm::enumerate(op.getIndices())) {
    Extent extent = input[dimension];
    positions.push_back(builder.generate(
        builder.shapeOf(indices), builder.getI64Type(), [&](Point &at) {
          Scalar index = at(indices);
          return checkIndex(builder,
                            select(index < 0, index + at.count(extent), index),
                            extent);
        }));
  }
  return positions;
}

static Value lowerIndex(TensorBuilder &builder, train::IndexOp op) {
  return gather(builder, op.getInput(), getPositions(builder, op),
                builder.shapeOf(op));
}

static Value lowerIndexBackward(TensorBuilder &builder,
                                train::IndexBackwardOp op) {
  Values positions = getPositions(builder, op);
  Shape input = builder.shapeOf(op.getInput());
  Shape leading = builder.shapeOf(op.getGradient());
  leading.pop_back_n(input.size() - positions.size());
  input.truncate(positions.size());
  Value rows = builder.generate(leading, builder.getI64Type(), [&](Point &at) {
    return linearize(
        builder,
        llvm::map_to_vector(positions,
                            [&](Value position) { return at(position); }),
        input);
  });
  return scatter(builder, rows, op.getGradient(), op, positions.size());
}

void addIndexLowerings(Lowerings &lowerings) {
  lowerings.add<train::EmbeddingOp>(lowerEmbedding);
  lowerings.add<train::EmbeddingBackwardOp>(lowerEmbeddingBackward);
  lowerings.add<train::IndexOp>(lowerIndex);
  lowerings.add<train::IndexBackwardOp>(lowerIndexBackward);
}

} // namespace halfulp::conversion
