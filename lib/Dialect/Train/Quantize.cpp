#include "halfulp/Dialect/Train/Quantize.h"

#include "halfulp/Interfaces/CopyShapes.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Quantize.cpp.inc"

void TrainDialect::registerQuantizeOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Quantize.cpp.inc"
      >();
}

static unsigned countParts(std::optional<Quantizer> quantizer) {
  return quantizer ? quantizer->countParts() : 0;
}

ResultRange QuantizeOp::getRowCopy() {
  return getParts().take_front(countParts(getRows()));
}

ResultRange QuantizeOp::getColumnCopy() {
  return getParts().slice(countParts(getRows()), countParts(getColumns()));
}

Value QuantizeOp::getMeasured() {
  return getNumResults() > countParts(getRows()) + countParts(getColumns())
             ? getParts().back()
             : Value();
}

LogicalResult QuantizeOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  if (!getRows() && !getColumns())
    return shapes.reject("needs a quantizer for its rows or its columns");
  FailureOr<Matrices> input = Matrices::of(shapes, getInput(), getGroupSizes());
  if (failed(input) || failed(checkCopies(shapes, *input, getRows(),
                                          getColumns(), getSeed() != nullptr)))
    return failure();

  SmallVector<Type> types;
  bool measures = false, isDelayed = false;
  auto append = [&](const Quantizer &quantizer, ArrayRef<Shape> parts) {
    llvm::append_range(results, parts);
    types.append(quantizer.getPartTypes(getContext()));
    measures |= quantizer.hasTensorScale();
    isDelayed |= quantizer.scale == ScaleRule::Delayed;
  };
  if (std::optional<Quantizer> rows = getRows())
    append(*rows, input->getRowCopy(shapes, *rows));
  if (std::optional<Quantizer> columns = getColumns())
    append(*columns, input->getColumnCopy(shapes, *columns));
  if (measures) {
    results.push_back(input->getEach());
    types.push_back(Float32Type::get(getContext()));
  }

  if (isDelayed != (getScale() != nullptr))
    return shapes.reject("takes a scale if, and only if, it is delayed");
  if (getAmax() && !measures)
    return shapes.reject("has no tensor scale, and so no use for an amax");
  for (Value each : {Value(getScale()), Value(getAmax())})
    if (each)
      shapes.requireEqual(input->getEach(), shapes.shapeOf(each),
                          "numbers of matrices and of their scales");
  return checkPartTypes(shapes, getParts(), types, "results");
}

/// Checks the parts of a copy against one another. The result's rows are the
/// copy's lines, and its columns the padded terms.
static FailureOr<Matrices> readCopy(ShapeContext &shapes, ValueRange parts,
                                    const Quantizer &quantizer,
                                    Value groupSizes, MLIRContext *context,
                                    StringRef what) {
  if (failed(
          checkPartTypes(shapes, parts, quantizer.getPartTypes(context), what)))
    return failure();
  FailureOr<Matrices> copy = Matrices::of(shapes, parts[0], groupSizes);
  if (failed(copy))
    return failure();
  if (groupSizes && quantizer.blockLines > 1)
    return shapes.reject("has square blocks only without groups");
  copy->columns = shapes.multiply(copy->columns, quantizer.getTermsPerByte());
  for (auto [part, shape] :
       llvm::zip_equal(parts, copy->getRowCopy(shapes, quantizer)))
    shapes.requireEqual(shapes.shapeOf(part), shape,
                        "given and padded sizes of the parts of its " + what);
  return copy;
}

LogicalResult DequantizeOp::inferShapes(ShapeContext &shapes,
                                        SmallVectorImpl<Shape> &results) {
  FailureOr<Matrices> copy = readCopy(shapes, getCopy(), getQuantizer(),
                                      getGroupSizes(), getContext(), "copy");
  if (failed(copy))
    return failure();
  if (!getType().getRank())
    return shapes.reject("needs a result of its copy's rank");
  Extent terms = shapes.mix(getType().getShape().back(),
                            getTermsMutable().getAsOperandRange())[0];
  shapes.requireAtMost(0, terms, "sizes that are not negative");
  shapes.requireAtMost(terms, copy->columns, "no more terms than its copy has");
  results.emplace_back(copy->batch).append({copy->rows, terms});
  return success();
}

Type QuantizedMatmulOp::getTermType() { return Float32Type::get(getContext()); }

LogicalResult QuantizedMatmulOp::inferShapes(ShapeContext &shapes,
                                             SmallVectorImpl<Shape> &results) {
  Value sizes = getGroupSizes();
  bool groupsRows = sizes && getRole() != Role::WeightGradient;
  FailureOr<Matrices> lhs = readCopy(shapes, getLhs(), getQuantizers().lhs,
                                     sizes, getContext(), "left copy");
  FailureOr<Matrices> rhs =
      readCopy(shapes, getRhs(), getQuantizers().rhs,
               groupsRows ? Value() : sizes, getContext(), "right copy");
  if (failed(lhs) || failed(rhs))
    return failure();
  if (sizes && getTransposed())
    return shapes.reject("is transposed only without groups");
  if (getBias() && !groupsRows)
    return shapes.reject("has a bias only for groups of rows");
  shapes.requireEqual(lhs->columns, rhs->columns, "contracted sizes");
  shapes.requireEqual(lhs->getEach(), rhs->getEach(),
                      "numbers of matrices or groups");
  if (getBias() && lhs->groups)
    shapes.requireEqual({*lhs->groups, rhs->rows}, shapes.shapeOf(getBias()),
                        "sizes of the bias and of a row for each group");
  Shape &result = results.emplace_back(groupsRows ? Shape() : lhs->getEach());
  result.append({lhs->rows, rhs->rows});
  if (getTransposed())
    std::swap(result.back(), result.end()[-2]);
  return success();
}
