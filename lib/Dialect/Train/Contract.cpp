#include "halfulp/Dialect/Train/Contract.h"

#include "Checks.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Contract.cpp.inc"

void TrainDialect::registerContractOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Contract.cpp.inc"
      >();
}

template <typename Op>
static FailureOr<Shape> getLinearShape(Op op, ShapeContext &shapes) {
  Shape shape = shapes.shapeOf(op.getInput());
  Shape weight = shapes.shapeOf(op.getWeight());
  if (shape.empty())
    return shapes.reject("needs an input of rank 1 or more");
  if (failed(checkRank(shapes, weight, 2, "weight")))
    return failure();
  shapes.requireEqual(shape.back(), weight[1],
                      "last sizes of the input and the weight");
  shape.back() = weight[0];
  if (op.getBias())
    shapes.requireBroadcastable(op.getBias(), shape, "the bias");
  return shape;
}

template <typename Op>
static FailureOr<Shape> getMatmulShape(Op op, ShapeContext &shapes) {
  Shape lhs = shapes.shapeOf(op.getLhs()), rhs = shapes.shapeOf(op.getRhs());
  if (lhs.size() < 2 || rhs.size() < 2)
    return shapes.reject("needs factors of rank 2 or more");
  shapes.requireEqual(lhs.back(), rhs.end()[-2], "contracted sizes");
  Shape shape = shapes.broadcast({op.getLhs(), op.getRhs()}, /*ignored=*/2);
  shape.append({lhs.end()[-2], rhs.back()});
  if (op.getBias())
    shapes.requireBroadcastable(op.getBias(), shape, "the bias");
  return shape;
}

static LogicalResult append(const FailureOr<Shape> &shape,
                            SmallVectorImpl<Shape> &results) {
  if (succeeded(shape))
    results.push_back(*shape);
  return shape;
}

/// A gradient for each operand but the first, which is that of `product`.
static LogicalResult appendGradients(Operation *op,
                                     const FailureOr<Shape> &product,
                                     ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  if (failed(product))
    return failure();
  requireGradientShape(shapes, op->getOperand(0), *product);
  for (Value operand : op->getOperands().drop_front())
    results.push_back(shapes.shapeOf(operand));
  return success();
}

LogicalResult LinearOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  return append(getLinearShape(*this, shapes), results);
}

LogicalResult LinearBackwardOp::inferShapes(ShapeContext &shapes,
                                            SmallVectorImpl<Shape> &results) {
  return appendGradients(*this, getLinearShape(*this, shapes), shapes, results);
}

LogicalResult MatmulOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  return append(getMatmulShape(*this, shapes), results);
}

LogicalResult MatmulBackwardOp::inferShapes(ShapeContext &shapes,
                                            SmallVectorImpl<Shape> &results) {
  return appendGradients(*this, getMatmulShape(*this, shapes), shapes, results);
}
