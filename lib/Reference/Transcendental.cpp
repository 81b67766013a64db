#include "halfulp/Dialect/Train/Transcendental.h"

#include "MapElements.h"
#include "Numbers.h"
#include "halfulp/Numerics/Derived.h"

#include <numbers>

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

static auto compute(Exp2Op, auto x) { return numerics::exp2(x); }
static auto compute(Expm1Op, auto x) { return numerics::expm1(x); }
static auto compute(Log2Op, auto x) { return numerics::log2(x); }
static auto compute(Log10Op, auto x) { return numerics::log10(x); }
static auto compute(Log1pOp, auto x) { return numerics::log1p(x); }
static auto compute(TanOp, auto x) { return numerics::tan(x); }
static auto compute(AsinOp, auto x) { return numerics::asin(x); }
static auto compute(AcosOp, auto x) { return numerics::acos(x); }
static auto compute(AtanOp, auto x) { return numerics::atan(x); }
static auto compute(SinhOp, auto x) { return numerics::sinh(x); }
static auto compute(CoshOp, auto x) { return numerics::cosh(x); }
static auto compute(AsinhOp, auto x) { return numerics::asinh(x); }
static auto compute(AcoshOp, auto x) { return numerics::acosh(x); }
static auto compute(AtanhOp, auto x) { return numerics::atanh(x); }
static auto compute(ErfcOp, auto x) { return numerics::erfc(x); }
static auto compute(LogitOp, auto x) { return log(x / (1 - x)); }
static auto compute(Atan2Op, auto a, auto b) { return numerics::atan2(a, b); }

template <typename T>
static T compute(ErfinvOp, T x) {
  constexpr T kHalfRootPi = 0.5 / std::numbers::inv_sqrtpi;
  T a = std::abs(x), l = numerics::log1p(-(a * a));
  T t = static_cast<T>(4.33) + l / 2;
  T y = std::sqrt(std::sqrt(t * t - static_cast<T>(6.8) * l) - t);
  for (int step = 0; step < (std::is_same_v<T, float> ? 2 : 3); ++step) {
    T r = a <= 0.5 ? erf(y) - a : (1 - a) - numerics::erfc(y);
    T d = r * (kHalfRootPi * exp(y * y));
    y = y - d / (1 + y * d);
  }
  return std::copysign(a == 1 ? kInfinity<T> : y, x);
}

template <typename T>
static T compute(HypotOp, T a, T b) {
  if (std::isinf(a) || std::isinf(b))
    return kInfinity<T>;
  T limit = std::ldexp(T{1}, std::is_same_v<T, float> ? 48 : 384);
  T m = maximum(std::abs(a), std::abs(b)), s = 1;
  if (m > limit)
    s = 1 / (limit * limit);
  if (m < 1 / limit)
    s = limit * limit;
  return std::sqrt((s * a) * (s * a) + (s * b) * (s * b)) / s;
}

static auto compute(XlogyOp, auto a, auto b) {
  return a == 0 && !std::isnan(b) ? 0 : a * log(b);
}

static auto compute(Xlog1pyOp, auto a, auto b) {
  return a == 0 && !std::isnan(b) ? 0 : a * numerics::log1p(b);
}

void addTranscendentalOps(Semantics &semantics) {
  semantics
      .addFloating<AcosOp, AcoshOp, AsinOp, AsinhOp, Atan2Op, AtanOp, AtanhOp,
                   CoshOp, ErfcOp, ErfinvOp, Exp2Op, Expm1Op, HypotOp, Log10Op,
                   Log1pOp, Log2Op, LogitOp, SinhOp, TanOp, Xlog1pyOp, XlogyOp>(
          mapElements([](auto... all) { return compute(all...); }));
}

} // namespace halfulp::reference
