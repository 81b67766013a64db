#include "Scalar.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::conversion {

Scalar makeConstant(ImplicitLocOpBuilder &builder, TypedAttr value) {
  return {builder, arith::ConstantOp::create(builder, value)};
}

Scalar makeConstant(ImplicitLocOpBuilder &builder, Type type, double number) {
  if (isa<FloatType>(type))
    return makeConstant(builder, builder.getFloatAttr(type, number));
  return makeConstant(
      builder, builder.getIntegerAttr(type, static_cast<int64_t>(number)));
}

Scalar Scalar::like(double number) const {
  return makeConstant(*builder, getType(), number);
}

/// `value` rounded to `type`, if it is a constant. Upstream folds only the
/// conversions that are exact.
static std::optional<APFloat> foldToFloat(Value value, FloatType type) {
  constexpr auto kRounding = APFloat::rmNearestTiesToEven;
  APFloat result(type.getFloatSemantics());
  APInt integer;
  bool losesBits;
  if (matchPattern(value, m_ConstantFloat(&result)))
    result.convert(type.getFloatSemantics(), kRounding, &losesBits);
  else if (matchPattern(value, m_ConstantInt(&integer)))
    result.convertFromAPInt(integer, integer.getBitWidth() > 1, kRounding);
  else
    return std::nullopt;
  return result;
}

template <typename Op>
static Scalar emitCast(Scalar input, Type type) {
  return {input.getBuilder(),
          Op::create(input.getBuilder(), type, input.getValue())};
}

Scalar Scalar::to(Type type) const {
  Type from = getType();
  auto floating = dyn_cast<FloatType>(type);
  if (floating)
    if (std::optional<APFloat> folded = foldToFloat(value, floating))
      return makeConstant(*builder, builder->getFloatAttr(type, *folded));
  if (from == type)
    return *this;
  if (type.isInteger(1))
    return *this != 0;

  Type i64 = builder->getI64Type();
  if (from.isIndex())
    return emitCast<arith::IndexCastOp>(*this, i64).to(type);
  if (type.isIndex())
    return emitCast<arith::IndexCastOp>(to(i64), type);
  if (from.isInteger(1))
    return floating ? emitCast<arith::UIToFPOp>(*this, type)
                    : emitCast<arith::ExtUIOp>(*this, type);
  if (isFloating() != static_cast<bool>(floating))
    return floating ? emitCast<arith::SIToFPOp>(*this, type)
                    : emitCast<arith::FPToSIOp>(*this, type);

  bool widens = from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth();
  if (!floating)
    return widens ? emitCast<arith::ExtSIOp>(*this, type)
                  : emitCast<arith::TruncIOp>(*this, type);
  if (from.getIntOrFloatBitWidth() == type.getIntOrFloatBitWidth())
    return to(builder->getF32Type()).to(type);
  return widens ? emitCast<arith::ExtFOp>(*this, type)
                : emitCast<arith::TruncFOp>(*this, type);
}

template <typename FloatOp, typename IntegerOp = FloatOp,
          typename BoolOp = IntegerOp>
static Scalar emitBinary(Operand lhs, Operand rhs) {
  Scalar left = lhs.beside(rhs), right = rhs.beside(lhs);
  if (left.isFloating())
    return left.apply<FloatOp>(right);
  return left.getType().isInteger(1) ? left.apply<BoolOp>(right)
                                     : left.apply<IntegerOp>(right);
}

Scalar operator-(Scalar operand) {
  return operand.isFloating() ? operand.apply<arith::NegFOp>() : 0 - operand;
}
Scalar operator+(Operand lhs, Operand rhs) {
  return emitBinary<arith::AddFOp, arith::AddIOp, arith::OrIOp>(lhs, rhs);
}
Scalar operator-(Operand lhs, Operand rhs) {
  return emitBinary<arith::SubFOp, arith::SubIOp, arith::XOrIOp>(lhs, rhs);
}
Scalar operator*(Operand lhs, Operand rhs) {
  return emitBinary<arith::MulFOp, arith::MulIOp, arith::AndIOp>(lhs, rhs);
}
Scalar operator/(Operand lhs, Operand rhs) {
  return emitBinary<arith::DivFOp, arith::DivSIOp>(lhs, rhs);
}
Scalar operator%(Operand lhs, Operand rhs) {
  return emitBinary<arith::RemSIOp>(lhs, rhs);
}
Scalar operator&(Operand lhs, Operand rhs) {
  return emitBinary<arith::AndIOp>(lhs, rhs);
}
Scalar operator|(Operand lhs, Operand rhs) {
  return emitBinary<arith::OrIOp>(lhs, rhs);
}
Scalar operator^(Operand lhs, Operand rhs) {
  return emitBinary<arith::XOrIOp>(lhs, rhs);
}
Scalar maximum(Operand lhs, Operand rhs) {
  return emitBinary<arith::MaximumFOp, arith::MaxSIOp, arith::OrIOp>(lhs, rhs);
}
Scalar minimum(Operand lhs, Operand rhs) {
  return emitBinary<arith::MinimumFOp, arith::MinSIOp, arith::AndIOp>(lhs, rhs);
}

using OnFloats = arith::CmpFPredicate;
using OnIntegers = arith::CmpIPredicate;

static Scalar compare(Operand lhs, Operand rhs, OnFloats onFloats,
                      OnIntegers onIntegers) {
  Scalar left = lhs.beside(rhs);
  Value right = rhs.beside(lhs).getValue();
  ImplicitLocOpBuilder &builder = left.getBuilder();
  if (left.isFloating())
    return {builder,
            arith::CmpFOp::create(builder, onFloats, left.getValue(), right)};
  return {builder,
          arith::CmpIOp::create(builder, onIntegers, left.getValue(), right)};
}

Scalar operator==(Operand lhs, Operand rhs) {
  return compare(lhs, rhs, OnFloats::OEQ, OnIntegers::eq);
}
Scalar operator!=(Operand lhs, Operand rhs) {
  return compare(lhs, rhs, OnFloats::UNE, OnIntegers::ne);
}
Scalar operator<(Operand lhs, Operand rhs) {
  return compare(lhs, rhs, OnFloats::OLT, OnIntegers::slt);
}
Scalar operator<=(Operand lhs, Operand rhs) {
  return compare(lhs, rhs, OnFloats::OLE, OnIntegers::sle);
}
Scalar operator>(Operand lhs, Operand rhs) {
  return compare(lhs, rhs, OnFloats::OGT, OnIntegers::sgt);
}
Scalar operator>=(Operand lhs, Operand rhs) {
  return compare(lhs, rhs, OnFloats::OGE, OnIntegers::sge);
}

Scalar select(Scalar condition, Operand onTrue, Operand onFalse) {
  Scalar chosen = onTrue.beside(onFalse);
  return condition.apply<arith::SelectOp>(chosen, onFalse.beside(onTrue));
}

Scalar abs(Scalar operand) { return operand.apply<math::AbsFOp>(); }
Scalar exp(Scalar operand) { return operand.apply<math::ExpOp>(); }
Scalar log(Scalar operand) { return operand.apply<math::LogOp>(); }
Scalar sqrt(Scalar operand) { return operand.apply<math::SqrtOp>(); }

} // namespace halfulp::conversion
