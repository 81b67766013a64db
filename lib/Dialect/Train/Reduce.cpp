#include "halfulp/Dialect/Train/Reduce.h"

#include "Checks.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Reduce.cpp.inc"

void TrainDialect::registerReduceOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Reduce.cpp.inc"
      >();
}

/// `fewestTerms` is 1 for a reduction that has no identity.
template <typename Op>
static LogicalResult inferReduction(Op op, ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results,
                                    int64_t fewestTerms = 0) {
  Shape shape = shapes.shapeOf(op.getInput());
  int64_t rank = shape.size(), previous = rank;
  for (int64_t dimension : llvm::reverse(op.getDimensions())) {
    if (failed(checkDimension(shapes, dimension, rank)))
      return failure();
    if (dimension >= std::exchange(previous, dimension))
      return shapes.reject("needs its dimensions in ascending order");
    if (fewestTerms)
      shapes.requireAtMost(fewestTerms, shape[dimension], "at least one term");
    shape.erase(shape.begin() + dimension);
  }
  results.push_back(shape);
  return checkNoTruncation(shapes, op);
}

LogicalResult SumOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results);
}

LogicalResult MeanOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results);
}

LogicalResult MaxOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results, /*fewestTerms=*/1);
}

LogicalResult MinOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results, /*fewestTerms=*/1);
}

LogicalResult CumsumOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getInput()));
  if (failed(checkDimension(shapes, getDimension(), results.back().size())))
    return failure();
  return checkNoTruncation(shapes, *this);
}
