#include "halfulp/Dialect/Train/Activation.h"

#include "MapElements.h"
#include "Numbers.h"
#include "halfulp/Numerics/Derived.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static T compute(SoftplusOp, T x, T beta, T threshold) {
  T z = x * beta;
  if (z > threshold)
    return x;
  return (maximum<T>(z, 0) + numerics::log1p(exp(-std::abs(z)))) / beta;
}

template <typename T>
static T compute(LogSigmoidOp, T x) {
  return minimum<T>(x, 0) - numerics::log1p(exp(-std::abs(x)));
}

template <typename T>
static T compute(EluOp, T x, T slope, T depth, T rate) {
  return x > 0 ? slope * x : depth * numerics::expm1(rate * x);
}

template <typename T>
static T compute(MishOp, T x) {
  T e = exp(minimum<T>(x, 20)), n = e * (2 + e);
  return x * (n / (2 + n));
}

template <typename T>
static T hardsigmoid(T x) {
  return minimum<T>(maximum<T>(x + 3, 0), 6) / 6;
}

static auto compute(HardsigmoidOp, auto x) { return hardsigmoid(x); }
static auto compute(HardswishOp, auto x) { return x * hardsigmoid(x); }
static auto compute(PreluOp, auto a, auto b) { return a > 0 ? a : a * b; }

void addActivationOps(Semantics &semantics) {
  semantics.addFloating<EluOp, HardsigmoidOp, HardswishOp, LogSigmoidOp, MishOp,
                        PreluOp, SoftplusOp>(
      mapElements([](auto... all) { return compute(all...); }));
}

} // namespace halfulp::reference
