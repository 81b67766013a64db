#include "halfulp/Dialect/Train/Discrete.h"

#include "../Lookup.h"
#include "Formulas.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::conversion {

static unsigned getWidth(Scalar x) {
  return x.getType().getIntOrFloatBitWidth();
}

static Scalar sign(Scalar x) {
  return select(x > 0, 1, select(x < 0, -1, x.like(0)));
}

static Scalar copySign(Scalar a, Scalar b) {
  return a.apply<math::CopySignOp>(b);
}

static Scalar truncDiv(Scalar a, Scalar b) {
  return a.isFloating() ? (a / b).apply<math::TruncOp>() : a / b;
}

static Scalar fmod(Scalar a, Scalar b) {
  return a.isFloating() ? a.apply<arith::RemFOp>(b) : a % b;
}

/// Whether the quotient that leaves `m` was rounded up.
static Scalar overshoots(Scalar m, Scalar b) {
  return (m != 0) & ((m < 0) ^ (b < 0));
}

static Scalar floorDiv(Scalar a, Scalar b) {
  Scalar m = fmod(a, b), c = overshoots(m, b).to(a.getType());
  Scalar quotient = a / b;
  if (!a.isFloating())
    return quotient - c;
  Scalar q = (a - m) / b - c, below = q.apply<math::FloorOp>();
  Scalar whole = select(q - below > 0.5, below + 1, below);
  return select(b == 0, quotient,
                select(q == 0, copySign(q.like(0), quotient), whole));
}

static Scalar remainder(Scalar a, Scalar b) {
  Scalar m = fmod(a, b);
  return select(overshoots(m, b), m + b, m);
}

/// Checks a division of integers, and gives a divisor with which it cannot
/// trap.
static Scalar checkDivisor(TensorBuilder &builder, Scalar a, Scalar b) {
  Scalar isNonzero = b != 0;
  Scalar fits =
      (b != -1) | (a != static_cast<double>(llvm::minIntN(getWidth(a))));
  require(builder, isNonzero, "divides an integer by zero");
  // Any remainder by -1 is 0, as one by 1 is.
  if (isa<train::FloorDivOp, train::TruncDivOp>(builder.getReplacedOp()))
    require(builder, fits, "divides the least integer by -1, which overflows");
  return select(isNonzero & fits, b, 1);
}

template <typename Op>
static void addDivision(Lowerings &lowerings,
                        Scalar (*formula)(Scalar, Scalar)) {
  lowerings.add<Op>([formula](TensorBuilder &builder, Op op) {
    return builder.generate(
        builder.shapeOf(op), getWorkingType(op), [&](Point &at) {
          Scalar a = at(op.getLhs()), b = at(op.getRhs());
          return formula(a, a.isFloating() ? b : checkDivisor(builder, a, b));
        });
  });
}

/// Squares and multiplies, from the exponent's highest bit.
static Scalar integerPow(Scalar a, Scalar b) {
  Scalar power = a.like(1);
  for (int bit = getWidth(a) - 2; bit >= 0; --bit) {
    Scalar isSet = (b & std::ldexp(1.0, bit)) != 0;
    power = (power * power) * select(isSet, a, 1);
  }
  return select((b >= 0) | (a == 1) | (a == -1), power, 0);
}

static Scalar isWithinWidth(Scalar b) { return (b >= 0) & (b < getWidth(b)); }

static Scalar shiftLeft(Scalar a, Scalar b) {
  return select(isWithinWidth(b), a.apply<arith::ShLIOp>(b & (getWidth(b) - 1)),
                0);
}

static Scalar shiftRight(Scalar a, Scalar b) {
  return a.apply<arith::ShRSIOp>(select(isWithinWidth(b), b, getWidth(b) - 1));
}

void addDiscreteLowerings(Lowerings &lowerings) {
  using namespace train;
  addFunction<FloorOp, math::FloorOp>(lowerings);
  addFunction<CeilOp, math::CeilOp>(lowerings);
  addFunction<RoundOp, math::RoundEvenOp>(lowerings);
  addFunction<TruncOp, math::TruncOp>(lowerings);
  addFormula<SignOp>(lowerings, sign);
  addFormula<CopysignOp>(lowerings, copySign);
  addDivision<TruncDivOp>(lowerings, truncDiv);
  addDivision<FloorDivOp>(lowerings, floorDiv);
  addDivision<FmodOp>(lowerings, fmod);
  addDivision<RemainderOp>(lowerings, remainder);
  addFormula<IntegerPowOp>(lowerings, integerPow);
  addFormula<ShiftLeftOp>(lowerings, shiftLeft);
  addFormula<ShiftRightOp>(lowerings, shiftRight);
}

} // namespace halfulp::conversion
