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

template <typename Op>
static FailureOr<Shape> getGroupedShape(Op op, ShapeContext &shapes) {
  Shape input = shapes.shapeOf(op.getInput());
  Shape weight = shapes.shapeOf(op.getWeight());
  if (failed(checkRank(shapes, input, 2, "input")) ||
      failed(checkRank(shapes, weight, 3, "weight")))
    return failure();
  shapes.requireEqual(input[1], weight[2],
                      "last sizes of the input and the weight");
  shapes.requireEqual(shapes.shapeOf(op.getGroupSizes())[0], weight[0],
                      "numbers of groups and of weights");
  if (op.getBias())
    shapes.requireEqual({weight[0], weight[1]}, shapes.shapeOf(op.getBias()),
                        "sizes of the bias and of a row for each group");
  return Shape{input[0], weight[1]};
}

/// A gradient for each floating operand but the first, which is that of
/// `product`.
static LogicalResult appendGradients(Operation *op,
                                     const FailureOr<Shape> &product,
                                     ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  auto primals = llvm::filter_to_vector(op->getOperands().drop_front(),
                                        getFloatElementType);
  return inferGradients(shapes, op->getOperand(0), product, primals, results);
}

LogicalResult LinearOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  return appendShape(getLinearShape(*this, shapes), results);
}

LogicalResult LinearBackwardOp::inferShapes(ShapeContext &shapes,
                                            SmallVectorImpl<Shape> &results) {
  return appendGradients(*this, getLinearShape(*this, shapes), shapes, results);
}

LogicalResult MatmulOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  return appendShape(getMatmulShape(*this, shapes), results);
}

LogicalResult MatmulBackwardOp::inferShapes(ShapeContext &shapes,
                                            SmallVectorImpl<Shape> &results) {
  return appendGradients(*this, getMatmulShape(*this, shapes), shapes, results);
}

LogicalResult GroupedLinearOp::inferShapes(ShapeContext &shapes,
                                           SmallVectorImpl<Shape> &results) {
  return appendShape(getGroupedShape(*this, shapes), results);
}

LogicalResult
GroupedLinearBackwardOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  return appendGradients(*this, getGroupedShape(*this, shapes), shapes,
                         results);
}

template <typename BackwardOp>
static LogicalResult differentiateProduct(LayerOpInterface op,
                                          GradientBuilder &builder) {
  SmallVector<Value> operands = {builder.getGradient()};
  llvm::append_range(operands, op->getOperands());
  if (op.getBias() && !builder.isWanted(op.getBias()))
    operands.pop_back();
  auto primals =
      llvm::filter_to_vector(llvm::drop_begin(operands), getFloatElementType);
  auto backward = BackwardOp::create(
      builder, getContributionTypes(builder, primals), operands);
  backward.setRecipeAttr(op.getRecipeAttr());
  backward.setStateAttr(op.getStateAttr());
  backward.setSaveOriginalInput(op.getSaveOriginalInput());
  return contributeResults(builder, backward);
}

LogicalResult LinearOp::differentiate(GradientBuilder &builder) {
  return differentiateProduct<LinearBackwardOp>(*this, builder);
}

LogicalResult MatmulOp::differentiate(GradientBuilder &builder) {
  return differentiateProduct<MatmulBackwardOp>(*this, builder);
}

LogicalResult GroupedLinearOp::differentiate(GradientBuilder &builder) {
  return differentiateProduct<GroupedLinearBackwardOp>(*this, builder);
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

Value GroupedLinearBackwardOp::getPrimal(OpResult result) {
  return result == getBiasGradient() ? getBias()
                                     : getOperand(result.getResultNumber() + 1);
}

bool GroupedLinearBackwardOp::readsElements(OpResult result,
                                            OpOperand &operand) {
  return &operand == &getGroupSizesMutable() ||
         productGradientReads(result, operand);
}
