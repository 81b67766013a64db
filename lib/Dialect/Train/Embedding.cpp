#include "halfulp/Dialect/Train/Embedding.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Embedding.cpp.inc"

void TrainDialect::registerEmbeddingOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Embedding.cpp.inc"
      >();
}

/// The number of the table's columns.
template <typename Op>
static FailureOr<Extent> getWidth(Op op, ShapeContext &shapes) {
  Shape weight = shapes.shapeOf(op.getWeight());
  if (failed(checkRank(shapes, weight, 2, "weight")))
    return failure();
  if (IntegerAttr padding = op.getPaddingIndexAttr()) {
    StringRef need = "a padding index within the table";
    // As an `Extent`, the least integer would read as unknown.
    if (padding.getInt() < 0)
      return shapes.reject("needs " + need + ", but has " +
                           Twine(padding.getInt()));
    shapes.requireAtMost(shapes.add(padding.getInt(), 1), weight[0], need);
  }
  return weight[1];
}

template <typename Op>
static FailureOr<Shape> getEmbeddingShape(Op op, ShapeContext &shapes) {
  FailureOr<Extent> width = getWidth(op, shapes);
  if (failed(width))
    return failure();
  Shape shape = shapes.shapeOf(op.getIndices());
  shape.push_back(*width);
  return shape;
}

template <typename Op>
static FailureOr<Shape> getBagsShape(Op op, ShapeContext &shapes) {
  Shape indices = shapes.shapeOf(op.getIndices());
  FailureOr<Extent> width = getWidth(op, shapes);
  if (failed(width) ||
      failed(checkRank(shapes, indices, op.getOffsets() ? 1 : 2, "indices")))
    return failure();
  if (op.getScales()) {
    if (op.getMode() != BagMode::Sum)
      return shapes.reject("takes scales only for a sum");
    shapes.requireEqual(indices, shapes.shapeOf(op.getScales()),
                        "sizes of the indices and their scales");
  }
  if (!op.getOffsets()) {
    if (op.getIncludeLastOffset())
      return shapes.reject("needs offsets for include_last_offset");
    return Shape{indices[0], *width};
  }

  Shape offsets = shapes.shapeOf(op.getOffsets());
  if (failed(checkRank(shapes, offsets, 1, "offsets")))
    return failure();
  if (!op.getIncludeLastOffset())
    return Shape{offsets[0], *width};
  shapes.requireAtMost(1, offsets[0], "a last offset");
  return Shape{shapes.add(offsets[0], -1), *width};
}

LogicalResult EmbeddingOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  return appendShape(getEmbeddingShape(*this, shapes), results);
}

LogicalResult
EmbeddingBackwardOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  return inferGradients(shapes, getGradient(), getEmbeddingShape(*this, shapes),
                        getWeight(), results);
}

LogicalResult EmbeddingBagOp::inferShapes(ShapeContext &shapes,
                                          SmallVectorImpl<Shape> &results) {
  return appendShape(getBagsShape(*this, shapes), results);
}

LogicalResult
EmbeddingBagBackwardOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> shape = getBagsShape(*this, shapes);
  if (failed(shape))
    return failure();
  requireGradientShape(shapes, getGradient(), *shape);
  results.push_back(shapes.shapeOf(getWeight()));
  if (getScales())
    results.push_back(shapes.shapeOf(getScales()));
  return success();
}

LogicalResult EmbeddingOp::differentiate(GradientBuilder &builder) {
  auto backward = EmbeddingBackwardOp::create(
      builder, withElementType(getWeight(), builder.getAccumulator()),
      getIndices(), getWeight(), builder.getGradient(), getPaddingIndexAttr(),
      getScaleByFrequencyAttr());
  return contributeResults(builder, backward);
}

Value EmbeddingBackwardOp::getPrimal(OpResult) { return getWeight(); }

bool EmbeddingBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getWeightMutable();
}

LogicalResult EmbeddingBagOp::differentiate(GradientBuilder &builder) {
  Type accumulator = builder.getAccumulator();
  auto backward = EmbeddingBagBackwardOp::create(
      builder, withElementType(getWeight(), accumulator),
      getScales() ? withElementType(getScales(), accumulator) : Type(),
      getIndices(), getWeight(), builder.getGradient(), getOffsets(),
      getScales(), getModeAttr(), getIncludeLastOffsetAttr(),
      getPaddingIndexAttr(), getScaleByFrequencyAttr());
  return contributeResults(builder, backward);
}

Value EmbeddingBagBackwardOp::getPrimal(OpResult result) {
  return result == getWeightGradient() ? getWeight() : getScales();
}

bool EmbeddingBagBackwardOp::readsElements(OpResult result,
                                           OpOperand &operand) {
  if (result == getWeightGradient())
    return &operand != &getWeightMutable() || getMode() == BagMode::Max;
  return &operand != getScalesMutable().begin();
}
