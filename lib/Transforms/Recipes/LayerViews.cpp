#include "Recipes/LayerViews.h"

#include "Report/Origin.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Dialect/Train/Reduce.h"
#include "halfulp/Dialect/Train/Shape.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static int64_t getRank(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getRank();
}

LayerViews::LayerViews(LayerOpInterface layer)
    : ImplicitLocOpBuilder(layer.getLoc(), layer),
      shapes(layer.getContext(), ShapeResolver::Checks::Omit), layer(layer) {}

LogicalResult LayerViews::resolve() {
  ShapeResolver checks(getContext(), ShapeResolver::Checks::Emit);
  if (failed(checks.resolve(layer)) || failed(shapes.resolve(layer)))
    return failure();
  if (!layer.getGroups() && getRank(layer.getWeight().get()) > 2) {
    batch = shapes.shapeOf(layer.isBackward() ? layer->getOperand(0)
                                              : layer->getResult(0));
    batch->pop_back_n(2);
  }
  return success();
}

template <typename Op>
Value LayerViews::resize(Value tensor, ArrayRef<Extent> shape,
                         Value typedLike) {
  Type element = getElementTypeOrSelf(tensor);
  RankedTensorType type = typedLike ? withElementType(typedLike, element)
                                    : getTensorType(shape, element);
  if (type == tensor.getType() && isSameShape(shape, shapes.shapeOf(tensor)))
    return tensor;
  Value resized = Op::create(
      *this, type, tensor,
      ShapeResolver::materializeDynamic(*this, getLoc(), type, shape));
  shapes.record(resized, Shape(shape));
  return resized;
}

Value LayerViews::transpose(Value matrices) {
  Shape shape = shapes.shapeOf(matrices);
  auto order = llvm::to_vector(llvm::seq(getRank(matrices)));
  std::swap(shape.back(), shape.end()[-2]);
  std::swap(order.back(), order.end()[-2]);
  Value turned = TransposeOp::create(
      *this, getTensorType(shape, getElementTypeOrSelf(matrices)), matrices,
      order);
  shapes.record(turned, shape);
  return turned;
}

Shape LayerViews::inBatch(Value tensor) {
  Shape shape = batch.value_or(Shape()), own = shapes.shapeOf(tensor);
  shape.append(own.end() - 2, own.end());
  return shape;
}

SmallVector<int64_t> LayerViews::findRepeats(Value operand) {
  SmallVector<int64_t> repeats;
  if (!batch)
    return repeats;
  ArrayRef<int64_t> own = cast<ShapedType>(operand.getType()).getShape();
  int64_t missing = std::ssize(*batch) + 2 - std::ssize(own);
  for (int64_t dimension : llvm::seq(std::ssize(*batch)))
    if (!(*batch)[dimension].isSameAs(1) &&
        (dimension < missing || own[dimension - missing] == 1))
      repeats.push_back(dimension);
  return repeats;
}

Shape LayerViews::getViewedShape(Value tensor, bool isWeight) {
  Shape shape = isBatched() ? inBatch(tensor) : shapes.shapeOf(tensor);
  if (isWeight && !isBatched())
    return shape;
  size_t kept = isBatched() ? 2 : 1;
  Shape flat = {shapes.product(ArrayRef(shape).drop_back(kept))};
  flat.append(shape.end() - kept, shape.end());
  return flat;
}

Value LayerViews::viewRows(Value operand) {
  Shape shape = getViewedShape(operand);
  if (!findRepeats(operand).empty())
    operand = resize<BroadcastOp>(operand, inBatch(operand));
  return resize<ReshapeOp>(operand, shape);
}

Value LayerViews::viewWeight(Value weight) {
  if (isBatched())
    weight = viewRows(weight);
  return layer.hasTransposedWeight() ? transpose(weight) : weight;
}

Matrices LayerViews::getMatrices(Value view, Value groups) {
  return Matrices::of(shapes, view, groups).value_or(Matrices());
}

Value LayerViews::collect(Value product, Value result) {
  if (SmallVector<int64_t> repeats = findRepeats(result); !repeats.empty()) {
    Shape shape = inBatch(result);
    product = resize<ReshapeOp>(product, shape);
    for (int64_t dimension : llvm::reverse(repeats))
      shape.erase(shape.begin() + dimension);
    product = SumOp::create(*this,
                            getTensorType(shape, getElementTypeOrSelf(product)),
                            product, repeats);
    shapes.record(product, shape);
  }
  return resize<ReshapeOp>(product, shapes.shapeOf(result), result);
}

Value LayerViews::restore(Value matrices, OpOperand &operand) {
  Value original = operand.get();
  if (Type element = getElementTypeOrSelf(original); !element.isF32()) {
    Shape shape = shapes.shapeOf(matrices);
    matrices = CastOp::create(*this, locateCast(Reason::Dequantized, layer),
                              withElementType(matrices, element), matrices);
    shapes.record(matrices, shape);
  }
  if (&operand == &layer.getWeight() && layer.hasTransposedWeight())
    matrices = transpose(matrices);
  // Each repeat was quantized from the same numbers, so the first will do.
  if (SmallVector<int64_t> repeats = findRepeats(original); !repeats.empty()) {
    Shape shape = inBatch(original);
    matrices = resize<ReshapeOp>(matrices, shape);
    for (int64_t dimension : repeats) {
      // An empty batch has no first, and no result reads one.
      if (shape[dimension].getConstant() <= 0) {
        shape[dimension] = shapes.add(shape[dimension], 1);
        matrices = PadOp::create(
            *this, getTensorType(shape, getElementTypeOrSelf(matrices)),
            matrices, arith::ConstantOp::create(*this, getF32FloatAttr(0)),
            dimension, ArrayRef<int64_t>{0, 1}, ValueRange());
      }
      shape[dimension] = 1;
      matrices = SliceOp::create(
          *this, getTensorType(shape, getElementTypeOrSelf(matrices)), matrices,
          dimension, ArrayRef<int64_t>{0, 1, 1}, ValueRange());
      shapes.record(matrices, shape);
    }
  }
  return resize<ReshapeOp>(matrices, shapes.shapeOf(original), original);
}
