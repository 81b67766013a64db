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
  return checkFraction(shapes, getProbability(), "dropout probability");
}

LogicalResult DropoutOp::differentiate(GradientBuilder &builder) {
  Value dy = builder.getGradient();
  builder.contribute(
      getInput(),
      DropoutOp::create(builder, withElementType(dy, builder.getWorkingType()),
                        dy, getSeed(), getProbabilityAttr(), getStreamAttr()));
  return success();
}

LogicalResult RandomOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  return appendShape(shapes.sizesOf(getType(), getSizes()), results);
}
