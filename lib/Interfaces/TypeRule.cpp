#include "halfulp/Interfaces/TypeRule.h"

#include "halfulp/Interfaces/TypeRule.cpp.inc"

using namespace mlir;

FloatType halfulp::getFloatElementType(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor ? dyn_cast<FloatType>(tensor.getElementType()) : FloatType();
}

FloatType halfulp::promote(FloatType lhs, FloatType rhs) {
  if (!lhs || !rhs || lhs == rhs)
    return lhs ? lhs : rhs;
  // Neither of bf16 and f16 holds the other.
  if (lhs.getWidth() == rhs.getWidth())
    return Float32Type::get(lhs.getContext());
  return lhs.getWidth() > rhs.getWidth() ? lhs : rhs;
}

FloatType halfulp::promoteOperands(ValueRange operands) {
  FloatType dimensioned, rankZero;
  for (Value operand : operands) {
    FloatType element = getFloatElementType(operand);
    if (!element)
      continue;
    bool hasDimensions = cast<ShapedType>(operand.getType()).getRank() > 0;
    FloatType &promoted = hasDimensions ? dimensioned : rankZero;
    promoted = promote(promoted, element);
  }
  return dimensioned ? dimensioned : rankZero;
}

FloatType halfulp::getCommonFloatType(Operation *op) {
  FloatType common;
  for (Value operand : op->getOperands())
    common = promote(common, getFloatElementType(operand));
  for (Value result : op->getResults())
    common = promote(common, getFloatElementType(result));
  return common;
}

RankedTensorType halfulp::withElementType(Value value, Type element) {
  return cast<RankedTensorType>(value.getType()).clone(element);
}
