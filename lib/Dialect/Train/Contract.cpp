#include "halfulp/Dialect/Train/Contract.h"

#include "Checks.h"
#include "Gradients.h"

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

template <typename BackwardOp>
static LogicalResult differentiateProduct(Operation *op, Value bias,
                                          GradientBuilder &builder) {
  OperandRange primals =
      op->getOperands().take_front(builder.isWanted(bias) ? 3 : 2);
  SmallVector<Value> operands = {builder.getGradient()};
  llvm::append_range(operands, primals);
  return contributeResults(
      builder, BackwardOp::create(
                   builder, getContributionTypes(builder, primals), operands));
}

LogicalResult LinearOp::differentiate(GradientBuilder &builder) {
  return differentiateProduct<LinearBackwardOp>(*this, getBias(), builder);
}

LogicalResult MatmulOp::differentiate(GradientBuilder &builder) {
  return differentiateProduct<MatmulBackwardOp>(*this, getBias(), builder);
}

/// Every result reads the gradient, and a factor's also reads the other factor.
static bool productGradientReads(OpResult result, OpOperand &operand) {
  unsigned primal = result.getResultNumber() + 1;
  unsigned read = operand.getOperandNumber();
  return read == 0 || (primal == 1 && read == 2) || (primal == 2 && read == 1);
}

Value LinearBackwardOp::getPrimal(OpResult result) {
  return getOperand(result.getResultNumber() + 1);
}

bool LinearBackwardOp::readsElements(OpResult result, OpOperand &operand) {
  return productGradientReads(result, operand);
}

Value MatmulBackwardOp::getPrimal(OpResult result) {
  return getOperand(result.getResultNumber() + 1);
}

bool MatmulBackwardOp::readsElements(OpResult result, OpOperand &operand) {
  return productGradientReads(result, operand);
}
