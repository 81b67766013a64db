#include "Checks.h"
#include "halfulp/Support/ByteWidth.h"
#include "halfulp/Support/Order.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::ordered;

/// What holds with and without groups. The factors are matrices already.
static LogicalResult checkContraction(ContractionOpInterface op,
                                      ShapeContext &shapes) {
  if (failed(checkFactors(op, shapes)))
    return failure();
  if ((getByteWidth(op.getLhs().getType()) == 1) !=
      (getByteWidth(op.getRhs().getType()) == 1))
    return shapes.reject("needs two FP8 factors, or none");
  if (op.getChained() && op.getSegment() % kChainTerms)
    return shapes.reject("needs a segment of whole chains of 128 terms");
  Shape lhs = shapes.shapeOf(op.getLhs()), rhs = shapes.shapeOf(op.getRhs());
  Extent terms =
      shapes.requireEqual(lhs.back(), rhs.end()[-2], "contracted sizes");
  OperandRange scales = op.getChainScales();
  if (scales.empty())
    return success();
  if (scales.size() != 2 || !op.getChained())
    return shapes.reject(
        "has scales only if it is chained, and for both factors");
  lhs.back() = rhs.end()[-2] =
      shapes.divide(shapes.add(terms, kChainTerms - 1), kChainTerms);
  StringRef what = "sizes of a factor's chains and of their scales";
  shapes.requireEqual(lhs, shapes.shapeOf(scales[0]), what);
  shapes.requireEqual(rhs, shapes.shapeOf(scales[1]), what);
  return success();
}

LogicalResult ContractOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  Shape lhs = shapes.shapeOf(getLhs()), rhs = shapes.shapeOf(getRhs());
  if (lhs.size() < 2 || lhs.size() != rhs.size())
    return shapes.reject("needs factors of one rank, 2 or more");
  shapes.requireEqual(ArrayRef(lhs).drop_back(2), ArrayRef(rhs).drop_back(2),
                      "batch sizes");
  if (failed(checkContraction(*this, shapes)))
    return failure();
  lhs.back() = rhs.back();
  return giveDestinations(getInit(), lhs, shapes, results);
}

LogicalResult GroupedContractOp::inferShapes(ShapeContext &shapes,
                                             SmallVectorImpl<Shape> &results) {
  Shape lhs = shapes.shapeOf(getLhs()), rhs = shapes.shapeOf(getRhs());
  bool groupsRows = getGrouping() == Grouping::Rows;
  if (lhs.size() != 2 || rhs.size() != (groupsRows ? 3 : 2))
    return shapes.reject(groupsRows ? "needs factors of ranks 2 and 3"
                                    : "needs factors of rank 2");
  if (failed(checkContraction(*this, shapes)))
    return failure();
  if (groupsRows ? getMultiple() != 1
                 : !getChainScales().empty() && getMultiple() != kChainTerms)
    return shapes.reject("needs a multiple of 1 for groups of rows, and of 128 "
                         "for groups of terms with scales");
  if (getMultiple() > kChainTerms)
    return shapes.reject("needs a multiple of at most 128");

  Extent groups = shapes.shapeOf(getGroupSizes())[0];
  if (groupsRows)
    shapes.requireEqual(groups, rhs[0], "numbers of groups and of matrices");
  if (getGroupScale())
    shapes.requireEqual(groups, shapes.shapeOf(getGroupScale())[0],
                        "numbers of groups and of scales");
  if (Value bias = getBias()) {
    if (!groupsRows || getElementTypeOrSelf(bias) != getType().getElementType())
      return shapes.reject(
          "has a bias only for groups of rows, and in its result's type");
    shapes.requireEqual({groups, rhs.back()}, shapes.shapeOf(bias),
                        "sizes of the bias and of a row for each group");
  }
  Shape result = {lhs[0], rhs.back()};
  if (!groupsRows)
    result.insert(result.begin(), groups);
  return giveDestinations(getInit(), result, shapes, results);
}

MutableArrayRef<OpOperand> ContractOp::getFactors() {
  return (*this)->getOpOperands().take_front(2);
}

MutableArrayRef<OpOperand> GroupedContractOp::getFactors() {
  return (*this)->getOpOperands().take_front(2);
}
