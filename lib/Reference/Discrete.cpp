#include "halfulp/Dialect/Train/Discrete.h"

#include "MapElements.h"
#include "Numbers.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

static auto compute(FloorOp, auto x) { return std::floor(x); }
static auto compute(CeilOp, auto x) { return std::ceil(x); }
static auto compute(RoundOp, auto x) { return std::nearbyint(x); }
static auto compute(TruncOp, auto x) { return std::trunc(x); }
static int compute(SignOp, auto x) { return (x > 0) - (x < 0); }
static auto compute(CopysignOp, auto a, auto b) { return std::copysign(a, b); }

/// The platform's `fmod` is exact, so it has the bits of compiled code's.
template <typename T>
static T truncatedRemainder(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return b == -1 ? 0 : a % b;
  else
    return std::fmod(a, b);
}

/// Whether the quotient that leaves `m` was rounded up.
static bool overshoots(auto m, auto b) { return m != 0 && (m < 0) != (b < 0); }

template <typename T>
static T compute(TruncDivOp, T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return a / b;
  else
    return std::trunc(a / b);
}

template <typename T>
static T compute(FloorDivOp, T a, T b) {
  T m = truncatedRemainder(a, b), q = (a - m) / b - overshoots(m, b);
  if constexpr (std::is_integral_v<T>) {
    return q;
  } else {
    if (b == 0)
      return a / b;
    if (q == 0)
      return std::copysign(T{0}, a / b);
    return q - std::floor(q) > 0.5 ? std::floor(q) + 1 : std::floor(q);
  }
}

static auto compute(FmodOp, auto a, auto b) { return truncatedRemainder(a, b); }

static auto compute(RemainderOp, auto a, auto b) {
  auto m = truncatedRemainder(a, b);
  return overshoots(m, b) ? m + b : m;
}

static int64_t compute(IntegerPowOp op, int64_t a, int64_t b) {
  if (b < 0)
    return a == 1 || a == -1 ? compute(op, a, b & 1) : 0;
  if (b == 0)
    return 1;
  uint64_t root = compute(op, a, b / 2);
  return root * root * (b % 2 ? a : 1);
}

static int64_t getWidth(Operation *op) {
  return getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth();
}

static int64_t compute(ShiftLeftOp op, int64_t a, int64_t b) {
  return b < 0 || b >= getWidth(op) ? 0 : wrapping(a) << b;
}

static int64_t compute(ShiftRightOp op, int64_t a, int64_t b) {
  return b < 0 || b >= getWidth(op) ? -(a < 0) : a >> b;
}

static LogicalResult checkDivision(Operation *op, Working<int64_t> working) {
  Sizes sizes = working.sizes(op->getResult(0));
  for (auto [a, b] : llvm::zip_equal(working.read(op->getOperand(0), sizes),
                                     working.read(op->getOperand(1), sizes))) {
    if (b == 0)
      return op->emitOpError("divides an integer by zero");
    if (b == -1 && a == llvm::minIntN(getWidth(op)) &&
        isa<FloorDivOp, TruncDivOp>(op))
      return op->emitOpError(
          "divides the least integer by -1, which overflows");
  }
  return success();
}

void addDiscreteOps(Semantics &semantics) {
  auto any = mapElements([](auto... all) { return compute(all...); });
  semantics.addFloating<CeilOp, CopysignOp, FloorOp, RoundOp, TruncOp>(any);
  semantics.addNumeric<SignOp>(any);
  semantics.addNumeric<FloorDivOp, FmodOp, RemainderOp, TruncDivOp>(
      [=]<typename T>(auto op, Working<T> working) {
        if constexpr (std::is_integral_v<T>)
          if (failed(checkDivision(op, working)))
            return failure();
        any(op, working);
        return success();
      });
  semantics.add<IntegerPowOp, ShiftLeftOp, ShiftRightOp>(
      [=](auto op, Frame &frame) {
        any(op, Working<int64_t>(frame, op.getType().getElementType()));
      });
}

} // namespace halfulp::reference
