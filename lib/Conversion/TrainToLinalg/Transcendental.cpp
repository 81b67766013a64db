#include "halfulp/Dialect/Train/Transcendental.h"

#include "Formulas.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::conversion {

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

  addFormula<LogitOp>(lowerings, [](Scalar x) { return log(x / (1 - x)); });
  addFormula<Atan2Op>(
      lowerings, [](Scalar a, Scalar b) { return a.apply<math::Atan2Op>(b); });
  addFormula<HypotOp>(lowerings, hypot);
  addFormula<XlogyOp>(lowerings, scaleLog<math::LogOp>);
  addFormula<Xlog1pyOp>(lowerings, scaleLog<math::Log1pOp>);
}

} // namespace halfulp::conversion
