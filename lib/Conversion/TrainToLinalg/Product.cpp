#include "Product.h"

#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

static int64_t getSegment(TensorBuilder &builder, ContractionRole role) {
  return getSegmentLength(
      train::TargetAttr::lookup(builder.getReplacedOp()).getChip(), role);
}

Value Product::build(TensorBuilder &builder, Value result) const {
  Shape shape = builder.shapeOf(result);
  Value init = builder.empty(shape, getWorkingType(result));
  return builder.withShape(ordered::ContractOp::create(
                               builder, init.getType(), lhs, rhs, chainScales,
                               init, getSegment(builder, role), chained),
                           shape);
}

Value Product::buildGrouped(TensorBuilder &builder, Value result,
                            Value groupSizes, Value bias) const {
  Shape shape = builder.shapeOf(result);
  Type working = getWorkingType(result);
  if (bias)
    bias = builder.convert(bias, working);
  groupSizes = builder.convert(groupSizes, builder.getI64Type());
  Value init = builder.empty(shape, working);
  bool cutsTerms = role == ContractionRole::WeightGradient;
  return builder.withShape(
      ordered::GroupedContractOp::create(
          builder, init.getType(), lhs, rhs, chainScales, groupSizes,
          groupScale, bias, init, getSegment(builder, role), chained,
          cutsTerms ? ordered::Grouping::Terms : ordered::Grouping::Rows,
          cutsTerms ? termMultiple : 1),
      shape);
}

} // namespace halfulp::conversion
