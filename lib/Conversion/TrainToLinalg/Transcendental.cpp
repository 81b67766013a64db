#include "halfulp/Dialect/Train/Transcendental.h"

#include "Formulas.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace halfulp::conversion {

static Scalar erfinv(Scalar x) {
  Scalar a = abs(x), l = (-(a * a)).apply<math::Log1pOp>();
  Scalar t = 4.33 + l / 2, square = t * t;
  Scalar y = sqrt(sqrt(square - 6.8 * l) - t);
  for (int steps = x.getType().isF32() ? 2 : 3; steps > 0; --steps) {
    Scalar nearZero = y.apply<math::ErfOp>() - a, rest = 1 - a;
    Scalar nearOne = rest - y.apply<math::ErfcOp>();
    Scalar r = select(a <= 0.5, nearZero, nearOne);
    Scalar d = r * (0.5 / std::numbers::inv_sqrtpi * exp(y * y));
    y = y - d / (1 + y * d);
  }
  return select(a == 1, kInfinity, y).apply<math::CopySignOp>(x);
}

static Scalar hypot(Scalar a, Scalar b) {
  double limit = a.getType().isF32() ? 0x1p48 : 0x1p384;
  a = abs(a);
  b = abs(b);
  Scalar m = maximum(a, b);
  Scalar raising = select(m < 1 / limit, limit * limit, m.like(1));
  Scalar s = select(m > limit, 1 / (limit * limit), raising);
  Scalar p = s * a, q = s * b;
  return select((a == kInfinity) | (b == kInfinity), kInfinity,
                sqrt(p * p + q * q) / s);
}

template <typename LogOp>
static Scalar scaleLog(Scalar a, Scalar b) {
  Scalar isNumber = b >= -kInfinity;
  return select((a == 0) & isNumber, 0, a * b.apply<LogOp>());
}

void addTranscendentalLowerings(Lowerings &lowerings) {
  using namespace train;
  addFunction<Exp2Op, math::Exp2Op>(lowerings);
  addFunction<Expm1Op, math::ExpM1Op>(lowerings);
  addFunction<Log2Op, math::Log2Op>(lowerings);
  addFunction<Log10Op, math::Log10Op>(lowerings);
  addFunction<Log1pOp, math::Log1pOp>(lowerings);
  addFunction<TanOp, math::TanOp>(lowerings);
  addFunction<AsinOp, math::AsinOp>(lowerings);
  addFunction<AcosOp, math::AcosOp>(lowerings);
  addFunction<AtanOp, math::AtanOp>(lowerings);
  addFunction<SinhOp, math::SinhOp>(lowerings);
  addFunction<CoshOp, math::CoshOp>(lowerings);
  addFunction<AsinhOp, math::AsinhOp>(lowerings);
  addFunction<AcoshOp, math::AcoshOp>(lowerings);
  addFunction<AtanhOp, math::AtanhOp>(lowerings);
  addFunction<ErfcOp, math::ErfcOp>(lowerings);

  addFormula<ErfinvOp>(lowerings, erfinv);
  addFormula<LogitOp>(lowerings, [](Scalar x) { return log(x / (1 - x)); });
  addFormula<Atan2Op>(
      lowerings, [](Scalar a, Scalar b) { return a.apply<math::Atan2Op>(b); });
  addFormula<HypotOp>(lowerings, hypot);
  addFormula<XlogyOp>(lowerings, scaleLog<math::LogOp>);
  addFormula<Xlog1pyOp>(lowerings, scaleLog<math::Log1pOp>);
}

} // namespace halfulp::conversion
