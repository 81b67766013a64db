#include "halfulp/Dialect/Train/Sort.h"

#include "Checks.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Sort.cpp.inc"

void TrainDialect::registerSortOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Sort.cpp.inc"
      >();
}

LogicalResult ArgsortOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  return inferAlongDimension(*this, shapes, results);
}

LogicalResult CumArgmaxOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  return inferAlongDimension(*this, shapes, results);
}

LogicalResult CumArgminOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  return inferAlongDimension(*this, shapes, results);
}

LogicalResult SearchSortedOp::inferShapes(ShapeContext &shapes,
                                          SmallVectorImpl<Shape> &results) {
  Shape values = shapes.shapeOf(getValues());
  Shape sorted = shapes.shapeOf(getSorted());
  if (sorted.empty() || (sorted.size() > 1 && sorted.size() != values.size()))
    return shapes.reject("needs one sorted row, or one for each row of values");
  if (sorted.size() > 1)
    shapes.requireEqual(ArrayRef(values).drop_back(),
                        ArrayRef(sorted).drop_back(),
                        "leading sizes of the values and the sorted rows");
  shapes.requireAtMost(sorted.back(), (int64_t{1} << kMaxSteps) - 1,
                       "sorted rows of fewer than 2^40 elements");
  results.push_back(values);
  return success();
}
