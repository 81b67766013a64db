#include "halfulp/Dialect/Train/Probe.h"

#include "halfulp/Interfaces/CopyShapes.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Probe.cpp.inc"

void TrainDialect::registerProbeOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Probe.cpp.inc"
      >();
}

LogicalResult CheckFiniteOp::inferShapes(ShapeContext &shapes,
                                         SmallVectorImpl<Shape> &results) {
  if (!llvm::isInt<32>(int64_t{getBase()} + Grade::kNan))
    return shapes.reject("needs a base that leaves room for each grade in i32");
  for (Value source : getSources())
    shapes.requireBroadcastable(source, shapes.shapeOf(getValue()), "source");
  results.emplace_back();
  return success();
}

LogicalResult MeasureOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  shapes.requireEqual(shapes.shapeOf(getValue()), shapes.shapeOf(getExact()),
                      "sizes of the value and of the exact one");
  results.push_back({Measurement::kSize});
  return success();
}

LogicalResult MeasureCopyOp::inferShapes(ShapeContext &shapes,
                                         SmallVectorImpl<Shape> &results) {
  Quantizer quantizer = getQuantizer();
  std::optional<Quantizer> rows, columns;
  (getColumns() ? columns : rows) = quantizer;
  FailureOr<Matrices> input = Matrices::of(shapes, getInput(), getGroupSizes());
  if (failed(input) ||
      failed(checkCopies(shapes, *input, rows, columns,
                         /*hasSeed=*/quantizer.stochastic)) ||
      failed(checkPartTypes(shapes, getCopy(),
                            quantizer.getPartTypes(getContext()), "copy")))
    return failure();
  for (auto [part, shape] : llvm::zip_equal(
           getCopy(), columns ? input->getColumnCopy(shapes, quantizer)
                              : input->getRowCopy(shapes, quantizer)))
    shapes.requireEqual(shapes.shapeOf(part), shape,
                        "given and padded sizes of the parts of its copy");
  results.push_back({Measurement::kSize});
  return success();
}
