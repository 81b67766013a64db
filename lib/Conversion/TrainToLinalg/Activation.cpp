#include "halfulp/Dialect/Train/Activation.h"

#include "Formulas.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::conversion {

/// What a softplus adds to a rectifier.
static Scalar smoothing(Scalar x) {
  return exp(-abs(x)).apply<math::Log1pOp>();
}

static Scalar softplus(Scalar x, Scalar beta, Scalar threshold) {
  Scalar z = x * beta;
  return select(z > threshold, x, (maximum(z, 0) + smoothing(z)) / beta);
}

static Scalar logSigmoid(Scalar x) { return minimum(x, 0) - smoothing(x); }

static Scalar elu(Scalar x, Scalar slope, Scalar depth, Scalar rate) {
  return select(x > 0, slope * x, depth * (rate * x).apply<math::ExpM1Op>());
}

static Scalar mish(Scalar x) {
  Scalar e = exp(minimum(x, 20)), n = e * (2 + e);
  return x * (n / (2 + n));
}

static Scalar hardsigmoid(Scalar x) {
  return minimum(maximum(x + 3, 0), 6) / 6;
}
static Scalar hardswish(Scalar x) { return x * hardsigmoid(x); }
static Scalar prelu(Scalar a, Scalar b) { return select(a > 0, a, a * b); }

void addActivationLowerings(Lowerings &lowerings) {
  using namespace train;
  addFormula<SoftplusOp>(lowerings, softplus);
  addFormula<LogSigmoidOp>(lowerings, logSigmoid);
  addFormula<EluOp>(lowerings, elu);
  addFormula<MishOp>(lowerings, mish);
  addFormula<HardsigmoidOp>(lowerings, hardsigmoid);
  addFormula<HardswishOp>(lowerings, hardswish);
  addFormula<PreluOp>(lowerings, prelu);
}

} // namespace halfulp::conversion
