#include "halfulp/Dialect/Train/Elementwise.h"

#include "MapElements.h"
#include "Numbers.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static T compute(NegOp, T x) {
  return -wrapping(x);
}

template <typename T>
static T compute(AbsOp, T x) {
  return std::signbit(x) ? T(-wrapping(x)) : x;
}

template <typename T>
static T compute(ReluOp, T x) {
  return maximum(x, T{0});
}

static auto compute(ExpOp, auto x) { return exp(x); }
static auto compute(LogOp, auto x) { return log(x); }
static auto compute(SqrtOp, auto x) { return std::sqrt(x); }
static auto compute(RsqrtOp, auto x) { return 1 / std::sqrt(x); }
static auto compute(SinOp, auto x) { return sin(x); }
static auto compute(CosOp, auto x) { return cos(x); }
static auto compute(TanhOp, auto x) { return tanh(x); }
static auto compute(ErfOp, auto x) { return erf(x); }
static auto compute(SigmoidOp, auto x) { return 1 / (1 + exp(-x)); }
static auto compute(SiluOp, auto x) { return x / (1 + exp(-x)); }

template <typename T>
static T compute(GeluOp op, T x) {
  constexpr auto kRootOfHalf = static_cast<T>(0.70710678118654752440);
  constexpr auto kRootOfTwoOverPi = static_cast<T>(0.79788456080286535588);
  T t = op.getApproximate()
            ? tanh(kRootOfTwoOverPi * (x + T(0.044715) * ((x * x) * x)))
            : erf(x * kRootOfHalf);
  return (T(0.5) * x) * (1 + t);
}

static int64_t compute(NotOp op, int64_t x) {
  return op.getType().getElementType().isInteger(1) ? !x : ~x;
}

static auto compute(AddOp, auto a, auto b) { return wrapping(a) + wrapping(b); }
static auto compute(SubOp, auto a, auto b) { return wrapping(a) - wrapping(b); }
static auto compute(MulOp, auto a, auto b) { return wrapping(a) * wrapping(b); }
static auto compute(DivOp, auto a, auto b) { return a / b; }
static auto compute(PowOp, auto a, auto b) { return pow(a, b); }
static auto compute(MaximumOp, auto a, auto b) { return maximum(a, b); }
static auto compute(MinimumOp, auto a, auto b) { return minimum(a, b); }
static int64_t compute(AndOp, int64_t a, int64_t b) { return a & b; }
static int64_t compute(OrOp, int64_t a, int64_t b) { return a | b; }
static int64_t compute(XorOp, int64_t a, int64_t b) { return a ^ b; }

static bool compute(CompareOp op, auto a, auto b) {
  switch (op.getPredicate()) {
  case Predicate::Equal:
    return a == b;
  case Predicate::NotEqual:
    return a != b;
  case Predicate::Less:
    return a < b;
  case Predicate::LessOrEqual:
    return a <= b;
  case Predicate::Greater:
    return a > b;
  case Predicate::GreaterOrEqual:
    return a >= b;
  }
  llvm_unreachable("unknown predicate");
}

static auto compute(SelectOp, auto condition, auto onTrue, auto onFalse) {
  return condition != 0 ? onTrue : onFalse;
}

void addElementwiseOps(Semantics &semantics) {
  auto any = mapElements([](auto... all) { return compute(all...); });
  semantics.addFloating<CosOp, DivOp, ErfOp, ExpOp, GeluOp, LogOp, PowOp,
                        RsqrtOp, SigmoidOp, SiluOp, SinOp, SqrtOp, TanhOp>(any);
  semantics.addNumeric<AbsOp, AddOp, MaximumOp, MinimumOp, MulOp, NegOp, ReluOp,
                       SelectOp, SubOp>(any);
  semantics.add<AndOp, NotOp, OrOp, XorOp>([=](auto op, Frame &frame) {
    any(op, Working<int64_t>(frame, op.getType().getElementType()));
  });
  semantics.add<CompareOp>([=](CompareOp op, Frame &frame) {
    return Semantics::workIn(op.getComparedType(), any, op, frame);
  });
}

} // namespace halfulp::reference
