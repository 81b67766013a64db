#include "Checks.h"

#include "halfulp/Dialect/Train/Elementwise.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

LogicalResult train::checkDimension(ShapeContext &shapes, int64_t dimension,
                                    int64_t rank) {
  if (dimension >= 0 && dimension < rank)
    return success();
  return shapes.reject("has no dimension " + Twine(dimension) +
                       " in a tensor of rank " + Twine(rank));
}

LogicalResult train::checkRank(ShapeContext &shapes, ArrayRef<Extent> shape,
                               size_t rank, StringRef name) {
  if (shape.size() == rank)
    return success();
  return shapes.reject("needs rank " + Twine(rank) + " for its " + name +
                       ", but has rank " + Twine(shape.size()));
}

LogicalResult train::checkFraction(ShapeContext &shapes, const APFloat &number,
                                   StringRef name) {
  double value = number.convertToDouble();
  if (value >= 0 && value <= 1)
    return success();
  return shapes.reject("needs a " + name + " from 0 to 1");
}

LogicalResult train::checkNoTruncation(ShapeContext &shapes, Operation *op) {
  auto isFloating = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  if (isFloating(op->getResult(0).getType()) ||
      llvm::none_of(op->getOperandTypes(), isFloating))
    return success();
  return shapes.reject("has a floating operand and an integer result; convert "
                       "with train.cast");
}

void train::requireGradientShape(ShapeContext &shapes, Value gradient,
                                 ArrayRef<Extent> result) {
  shapes.requireEqual(result, shapes.shapeOf(gradient),
                      "sizes of the result and its gradient");
}

FailureOr<Shape> train::getReducedShape(ShapeContext &shapes, Shape shape,
                                        ArrayRef<int64_t> dimensions,
                                        bool needsTerm) {
  int64_t rank = std::ssize(shape), previous = rank;
  for (int64_t dimension : llvm::reverse(dimensions)) {
    if (failed(checkDimension(shapes, dimension, rank)))
      return failure();
    if (dimension >= std::exchange(previous, dimension))
      return shapes.reject("needs its dimensions in ascending order");
    if (needsTerm)
      shapes.requireAtMost(1, shape[dimension], "at least one term");
    shape.erase(shape.begin() + dimension);
  }
  return shape;
}

LogicalResult train::appendShape(const FailureOr<Shape> &shape,
                                 SmallVectorImpl<Shape> &results) {
  if (succeeded(shape))
    results.push_back(*shape);
  return shape;
}

LogicalResult train::inferGradients(ShapeContext &shapes, Value gradient,
                                    const FailureOr<Shape> &forward,
                                    ValueRange primals,
                                    SmallVectorImpl<Shape> &results) {
  if (failed(forward))
    return failure();
  requireGradientShape(shapes, gradient, *forward);
  for (Value primal : primals)
    results.push_back(shapes.shapeOf(primal));
  return success();
}

LogicalResult
train::detail::inferElementwiseShape(Operation *op, ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return shapes.reject("needs a tensor operand; use arith for scalars");
  results.push_back(shapes.broadcast(op->getOperands()));
  return isa<CompareOp>(op) ? success() : checkNoTruncation(shapes, op);
}
