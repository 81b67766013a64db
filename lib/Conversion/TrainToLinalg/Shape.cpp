#include "halfulp/Dialect/Train/Shape.h"

#include "Lowerings.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {

static Value lowerFull(TensorBuilder &builder, train::FullOp op) {
  return builder.generate(builder.shapeOf(op), op.getType().getElementType(),
                          [&](Point &at) { return at(op.getValue()); });
}

static Value lowerIota(TensorBuilder &builder, train::IotaOp op) {
  Type i64 = builder.getI64Type();
  return builder.generate(builder.shapeOf(op), i64,
                          [&](Point &at) { return at.coordinate(0).to(i64); });
}

static Value lowerReshape(TensorBuilder &builder, train::ReshapeOp op) {
  return builder.reshape(op.getInput(), builder.shapeOf(op),
                         SameCount::ByCheck);
}

static Value lowerBroadcast(TensorBuilder &builder, train::BroadcastOp op) {
  return builder.broadcast(op.getInput(), builder.shapeOf(op));
}

static Value lowerTranspose(TensorBuilder &builder, train::TransposeOp op) {
  return builder.transpose(op.getInput(), op.getPermutation());
}

/// `extent` for one dimension of `rank`, and `others` for the rest.
static SmallVector<OpFoldResult> getAlong(TensorBuilder &builder, size_t rank,
                                          int64_t dimension, Extent extent,
                                          Extent others) {
  Shape extents(rank, others);
  extents[dimension] = extent;
  return getMixedSizes(builder, extents);
}

static Value lowerSlice(TensorBuilder &builder, train::SliceOp op) {
  Shape shape = builder.shapeOf(op);
  Shape range = builder.mix(op.getRange(), op.getDynamicRange());
  Extent offset = range[0],
         end = builder.shapeOf(op.getInput())[op.getDimension()];
  // Upstream rejects the offset of an empty slice at the end of its input.
  if (isEmpty(shape) || (offset.isConstant() && end.isConstant() &&
                         offset.getConstant() >= end.getConstant()))
    return builder.zeros(shape, op.getType().getElementType());
  Value slice = tensor::ExtractSliceOp::create(
      builder, op.getInput(),
      getAlong(builder, shape.size(), op.getDimension(), offset, 0),
      getMixedSizes(builder, shape),
      getAlong(builder, shape.size(), op.getDimension(), range[2], 1));
  return builder.withShape(slice, shape);
}

/// The result of `op`, which is `input` between copies of `value`.
template <typename Op>
static Value pad(TensorBuilder &builder, Op op, Value input, Scalar value,
                 Extent before, Extent after) {
  Shape shape = builder.shapeOf(op);
  Value padded = tensor::PadOp::create(
      builder, Type(), input,
      getAlong(builder, shape.size(), op.getDimension(), before, 0),
      getAlong(builder, shape.size(), op.getDimension(), after, 0),
      value.getValue());
  return builder.withShape(padded, shape);
}

static Value lowerPad(TensorBuilder &builder, train::PadOp op) {
  Shape padding = builder.mix(op.getPadding(), op.getDynamicPadding());
  Scalar value =
      Scalar(builder, op.getValue()).to(op.getType().getElementType());
  return pad(builder, op, op.getInput(), value, padding[0], padding[1]);
}

static Value lowerSliceBackward(TensorBuilder &builder,
                                train::SliceBackwardOp op) {
  Shape shape = builder.shapeOf(op);
  Shape range = builder.mix(op.getRange(), op.getDynamicRange());
  Extent offset = range[0], size = range[1], step = range[2];
  int64_t dimension = op.getDimension();
  Value dy = op.getGradient();
  Type element = getElementTypeOrSelf(dy);
  if (size.isSameAs(0))
    return builder.zeros(shape, element);

  if (step.isSameAs(1)) {
    Extent after =
        builder.subtract(builder.subtract(shape[dimension], offset), size);
    return pad(builder, op, dy, makeConstant(builder, element, 0), offset,
               after);
  }
  return builder.generate(shape, element, [&](Point &at) {
    SmallVector<Scalar> source = at.coordinates();
    Scalar distance = source[dimension] - builder.size(offset);
    Scalar position = distance / builder.size(step);
    Scalar sliced = (distance >= 0) &
                    (position * builder.size(step) == distance) &
                    (position < builder.size(size));
    source[dimension] = select(sliced, position, 0);
    return select(sliced, builder.extract(dy, source), 0);
  });
}

static Value lowerConcat(TensorBuilder &builder, train::ConcatOp op) {
  return builder.withShape(
      tensor::ConcatOp::create(builder, op.getDimension(), op.getInputs()),
      builder.shapeOf(op));
}

void addShapeLowerings(Lowerings &lowerings) {
  lowerings.add<train::FullOp>(lowerFull);
  lowerings.add<train::IotaOp>(lowerIota);
  lowerings.add<train::ReshapeOp>(lowerReshape);
  lowerings.add<train::BroadcastOp>(lowerBroadcast);
  lowerings.add<train::TransposeOp>(lowerTranspose);
  lowerings.add<train::SliceOp>(lowerSlice);
  lowerings.add<train::SliceBackwardOp>(lowerSliceBackward);
  lowerings.add<train::PadOp>(lowerPad);
  lowerings.add<train::ConcatOp>(lowerConcat);
}

} // namespace halfulp::conversion
