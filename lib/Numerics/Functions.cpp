#include "Functions.h"

#include "Remainder.h"
#include "halfulp/Numerics/Derived.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::numerics {

static Value lookThroughBroadcasts(Value value) {
  while (auto broadcast = value.getDefiningOp<vector::BroadcastOp>())
    value = broadcast.getSource();
  return value;
}

/// The exponent, if it is a constant for which `pow` only multiplies.
static std::optional<int> matchMultipliedPower(Value exponent) {
  APFloat constant(0.0F);
  if (matchPattern(lookThroughBroadcasts(exponent), m_ConstantFloat(&constant)))
    for (int power = 1; power <= kLargestMultipliedPower; ++power)
      if (constant.isExactlyValue(power))
        return power;
  return std::nullopt;
}

bool hasExpansion(Operation *op) {
  using namespace math;
  return isa<AcosOp, AcoshOp, AsinOp, AsinhOp, Atan2Op, AtanOp, AtanhOp, CosOp,
             CoshOp, ErfOp, ErfcOp, Exp2Op, ExpM1Op, ExpOp, Log10Op, Log1pOp,
             Log2Op, LogOp, PowFOp, RsqrtOp, SinOp, SinhOp, TanOp, TanhOp,
             arith::RemFOp>(op);
}

/// `y` is the second operand, if there is one.
template <Real Number>
static Number expand(Operation *op, Number x, Number y) {
  return TypeSwitch<Operation *, Number>(op)
      .Case([&](math::AcosOp) { return acos(x); })
      .Case([&](math::AcoshOp) { return acosh(x); })
      .Case([&](math::AsinOp) { return asin(x); })
      .Case([&](math::AsinhOp) { return asinh(x); })
      .Case([&](math::AtanOp) { return atan(x); })
      .Case([&](math::AtanhOp) { return atanh(x); })
      .Case([&](math::CosOp) { return cos(x); })
      .Case([&](math::CoshOp) { return cosh(x); })
      .Case([&](math::ErfOp) { return erf(x); })
      .Case([&](math::ErfcOp) { return erfc(x); })
      .Case([&](math::ExpOp) { return exp(x); })
      .Case([&](math::Exp2Op) { return exp2(x); })
      .Case([&](math::ExpM1Op) { return expm1(x); })
      .Case([&](math::LogOp) { return log(x); })
      .Case([&](math::Log10Op) { return log10(x); })
      .Case([&](math::Log1pOp) { return log1p(x); })
      .Case([&](math::Log2Op) { return log2(x); })
      .Case([&](math::SinOp) { return sin(x); })
      .Case([&](math::SinhOp) { return sinh(x); })
      .Case([&](math::TanOp) { return tan(x); })
      .Case([&](math::TanhOp) { return tanh(x); })
      .Case([&](math::RsqrtOp) { return Number(1) / sqrt(x); })
      .Case([&](math::Atan2Op) { return atan2(x, y); })
      .Case([&](arith::RemFOp) { return fmod(x, y); })
      .Case([&](math::PowFOp power) {
        std::optional<int> exponent = matchMultipliedPower(power.getRhs());
        return exponent ? multipliedPower(x, *exponent) : pow(x, y);
      });
}

Value expandFunction(Emitter &emitter, Operation *op, ValueRange operands) {
  Value x = operands.front(), y = operands.back();
  if (getElementTypeOrSelf(x).isF64())
    return expand(op, emitter.wrap<double>(x), emitter.wrap<double>(y))
        .getValue();
  return expand(op, emitter.wrap<float>(x), emitter.wrap<float>(y)).getValue();
}

} // namespace halfulp::numerics
