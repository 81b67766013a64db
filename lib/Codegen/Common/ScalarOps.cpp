#include "ScalarOps.h"

#include "halfulp/Support/Division.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace halfulp::codegen {

Type replaceIndex(Type type) {
  return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
}

/// `divisor`, or 1 where dividing by it would trap. A kernel goes on after a
/// failed check, and lanes outside a mask hold any value.
static Value makeSafeDivisor(KernelBuilder &builder, Value dividend,
                             Value divisor, bool isSigned) {
  if (APInt constant; matchPattern(divisor, m_ConstantInt(&constant)) &&
                      constant.isStrictlyPositive())
    return divisor;
  Type type = getElementTypeOrSelf(divisor);
  unsigned bits = type.getIntOrFloatBitWidth();
  auto is = [&](Value value, const APInt &number) -> Value {
    return arith::CmpIOp::create(
        builder, arith::CmpIPredicate::eq, value,
        builder.constant(builder.getIntegerAttr(type, number),
                         getWidth(value)));
  };
  Value traps = is(divisor, APInt::getZero(bits));
  if (isSigned) {
    Value least = is(dividend, APInt::getSignedMinValue(bits));
    traps = builder.either(
        traps, builder.both(least, is(divisor, APInt::getAllOnes(bits))));
  }
  return builder.select(traps, builder.constant(type, 1), divisor);
}

SmallVector<Value> emitScalarOp(KernelBuilder &builder, Operation *op,
                                ValueRange operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {builder.constant(constant.getValue())};
  if (isa<arith::SelectOp>(op))
    return {builder.select(operands[0], operands[1], operands[2])};

  int64_t width = 1;
  for (Value operand : operands)
    width = std::max(width, getWidth(operand));
  OperationState state(op->getLoc(), op->getName());
  for (Value operand : operands)
    state.addOperands(builder.splat(operand, width));
  for (Type type : op->getResultTypes())
    state.addTypes(getLanesType(replaceIndex(type), width));

  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    Value operand = operands.front();
    Type type = state.types.front();
    if (operand.getType() == type)
      return {operand};
    if (op->getOperand(0).getType().isIndex())
      return {arith::TruncIOp::create(builder, type, operand)};
    if (isa<arith::IndexCastOp>(op))
      return {arith::ExtSIOp::create(builder, type, operand)};
    return {arith::ExtUIOp::create(builder, type, operand)};
  }
  if (isIntegerDivision(op))
    state.operands[1] = makeSafeDivisor(
        builder, state.operands[0], state.operands[1],
        !isa<arith::CeilDivUIOp, arith::DivUIOp, arith::RemUIOp>(op));
  state.addAttributes(op->getAttrs());
  return builder.OpBuilder::create(state)->getResults();
}

} // namespace halfulp::codegen
