#include "halfulp/Dialect/Train/Random.h"

#include "Checks.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Random.cpp.inc"

void TrainDialect::registerRandomOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Random.cpp.inc"
      >();
}

LogicalResult DropoutOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getInput()));
  return checkProbability(shapes, getProbability());
}
