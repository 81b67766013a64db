#include "halfulp/Codegen/Common/Integer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace halfulp::codegen {

/// More than any vector needs, and small enough to square.
static constexpr int64_t kMaxAlignment = 1 << 16;

Value Integer::materialize(ImplicitLocOpBuilder &at) const {
  return value ? value : arith::ConstantIntOp::create(at, constant, 64);
}

int64_t Integer::getAlignment() const {
  return llvm::MinAlign(constant, kMaxAlignment);
}

template <typename Op>
Integer Integer::emit(Integer lhs, Integer rhs, int64_t alignment) {
  ImplicitLocOpBuilder &at = *(lhs.value ? lhs : rhs).builder;
  Value left = lhs.materialize(at), right = rhs.materialize(at);
  return {at, Op::create(at, left, right), alignment};
}

static int64_t getCommonAlignment(Integer lhs, Integer rhs) {
  return std::min(lhs.getAlignment(), rhs.getAlignment());
}

// Constants are folded without a sign, so that they wrap as the ops would.

Integer operator+(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return static_cast<uint64_t>(lhs.constant) + rhs.constant;
  if (lhs.isSameAs(0) || rhs.isSameAs(0))
    return lhs.value ? lhs : rhs;
  return Integer::emit<arith::AddIOp>(lhs, rhs, getCommonAlignment(lhs, rhs));
}

Integer operator-(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return static_cast<uint64_t>(lhs.constant) - rhs.constant;
  if (rhs.isSameAs(0))
    return lhs;
  return Integer::emit<arith::SubIOp>(lhs, rhs, getCommonAlignment(lhs, rhs));
}

Integer operator*(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return static_cast<uint64_t>(lhs.constant) * rhs.constant;
  if (lhs.isSameAs(0) || rhs.isSameAs(0))
    return 0;
  if (lhs.isSameAs(1) || rhs.isSameAs(1))
    return lhs.value ? lhs : rhs;
  return Integer::emit<arith::MulIOp>(lhs, rhs,
                                      lhs.getAlignment() * rhs.getAlignment());
}

Integer operator/(Integer lhs, Integer rhs) {
  rhs = max(rhs, 1);
  if (!lhs.value && !rhs.value)
    return static_cast<uint64_t>(lhs.constant) / rhs.constant;
  if (lhs.isSameAs(0) || rhs.isSameAs(1))
    return lhs;
  return Integer::emit<arith::DivUIOp>(lhs, rhs, 1);
}

Integer operator%(Integer lhs, Integer rhs) {
  int64_t alignment = getCommonAlignment(lhs, rhs);
  rhs = max(rhs, 1);
  if (!lhs.value && !rhs.value)
    return static_cast<uint64_t>(lhs.constant) % rhs.constant;
  if (lhs.isSameAs(0) || (!rhs.value && lhs.isMultipleOf(rhs.constant)))
    return 0;
  return Integer::emit<arith::RemUIOp>(lhs, rhs, alignment);
}

Integer operator&(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return lhs.constant & rhs.constant;
  if (lhs.isSameAs(0) || rhs.isSameAs(0))
    return 0;
  return Integer::emit<arith::AndIOp>(
      lhs, rhs, std::max(lhs.getAlignment(), rhs.getAlignment()));
}

Integer operator|(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return lhs.constant | rhs.constant;
  if (lhs.isSameAs(0) || rhs.isSameAs(0))
    return lhs.value ? lhs : rhs;
  return Integer::emit<arith::OrIOp>(lhs, rhs, getCommonAlignment(lhs, rhs));
}

Integer operator^(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return lhs.constant ^ rhs.constant;
  if (lhs.isSameAs(0) || rhs.isSameAs(0))
    return lhs.value ? lhs : rhs;
  return Integer::emit<arith::XOrIOp>(lhs, rhs, getCommonAlignment(lhs, rhs));
}

Integer operator<<(Integer lhs, Integer rhs) {
  if (!rhs.value)
    return lhs * (int64_t{1} << rhs.constant);
  return Integer::emit<arith::ShLIOp>(lhs, rhs, lhs.getAlignment());
}

Integer operator>>(Integer lhs, Integer rhs) {
  if (!rhs.value)
    return lhs / (int64_t{1} << rhs.constant);
  return Integer::emit<arith::ShRUIOp>(lhs, rhs, 1);
}

Integer min(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return std::min(lhs.constant, rhs.constant);
  return Integer::emit<arith::MinSIOp>(lhs, rhs, getCommonAlignment(lhs, rhs));
}

Integer max(Integer lhs, Integer rhs) {
  if (!lhs.value && !rhs.value)
    return std::max(lhs.constant, rhs.constant);
  return Integer::emit<arith::MaxSIOp>(lhs, rhs, getCommonAlignment(lhs, rhs));
}

Integer countBits(Integer value) {
  if (!value.value)
    return llvm::bit_width(static_cast<uint64_t>(value.constant));
  ImplicitLocOpBuilder &at = *value.builder;
  return 64 - Integer(at, LLVM::CountLeadingZerosOp::create(
                              at, at.getI64Type(), value.value,
                              /*is_zero_poison=*/false));
}

Integer undivide(Integer quotient, Integer divisor, Integer remainder) {
  auto isDivisor = [&](Value operand) {
    if (!divisor.value)
      return getConstantIntValue(operand) == divisor.constant;
    auto nonzero = operand.getDefiningOp<arith::MaxSIOp>();
    return nonzero && nonzero.getLhs() == divisor.value &&
           getConstantIntValue(nonzero.getRhs()) == 1;
  };
  if (quotient.value && remainder.value) {
    auto divide = quotient.value.getDefiningOp<arith::DivUIOp>();
    auto rest = remainder.value.getDefiningOp<arith::RemUIOp>();
    if (divide && rest && divide.getLhs() == rest.getLhs() &&
        isDivisor(divide.getRhs()) && isDivisor(rest.getRhs()))
      return {*quotient.builder, divide.getLhs(), remainder.getAlignment()};
  }
  return quotient * divisor + remainder;
}

Integer divideUp(Integer dividend, Integer divisor) {
  return (dividend + (max(divisor, 1) - 1)) / divisor;
}

Integer roundUp(Integer value, Integer multiple) {
  return divideUp(value, multiple) * multiple;
}

Integer product(ArrayRef<Integer> factors) {
  Integer result = 1;
  for (Integer factor : factors)
    result = result * factor;
  return result;
}

} // namespace halfulp::codegen
