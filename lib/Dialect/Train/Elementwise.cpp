#include "halfulp/Dialect/Train/Elementwise.h"

#include "Checks.h"
#include "Gradients.h"

#include <numbers>

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Elementwise.cpp.inc"

void TrainDialect::registerElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Elementwise.cpp.inc"
      >();
}

Type CompareOp::getComparedType() {
  Builder builder(getContext());
  Type compared = builder.getI64Type();
  for (Type type : getOperandTypes()) {
    Type element = getElementTypeOrSelf(type);
    if (element.isF64() && isa<RankedTensorType>(type))
      return element;
    if (isa<FloatType>(element))
      compared = builder.getF32Type();
  }
  return compared;
}

LogicalResult NegOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder,
                            [](Wide dy, Wide, Wide) { return -dy; });
}

LogicalResult AbsOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide zero = x.constant(0);
    Wide negative = select(compare(Predicate::Less, x, zero), -dy, zero);
    return select(compare(Predicate::Greater, x, zero), dy, negative);
  });
}

LogicalResult ReluOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide, Wide y) {
    Wide zero = y.constant(0);
    return select(compare(Predicate::LessOrEqual, y, zero), zero, dy);
  });
}

LogicalResult ExpOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder,
                            [](Wide dy, Wide, Wide y) { return dy * y; });
}

LogicalResult LogOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder,
                            [](Wide dy, Wide x, Wide) { return dy / x; });
}

LogicalResult SqrtOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder,
                            [](Wide dy, Wide, Wide y) { return dy / (2 * y); });
}

LogicalResult RsqrtOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide, Wide y) {
    return (-0.5 * dy) * ((y * y) * y);
  });
}

LogicalResult SinOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * apply<CosOp>(x);
  });
}

LogicalResult CosOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * -apply<SinOp>(x);
  });
}

LogicalResult TanhOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(
      *this, builder, [](Wide dy, Wide, Wide y) { return dy * (1 - y * y); });
}

LogicalResult ErfOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * (2 * std::numbers::inv_sqrtpi * apply<ExpOp>(-(x * x)));
  });
}

LogicalResult SigmoidOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(
      *this, builder, [](Wide dy, Wide, Wide y) { return (dy * (1 - y)) * y; });
}

LogicalResult SiluOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide s = apply<SigmoidOp>(x);
    return (dy * s) * (1 + x * (1 - s));
  });
}

LogicalResult GeluOp::differentiate(GradientBuilder &builder) {
  constexpr double kRootHalf = std::numbers::sqrt2 / 2;
  constexpr double kRootTwoOverPi = 0.79788456080286535588;
  return differentiateUnary(*this, builder, [&](Wide dy, Wide x, Wide) {
    Wide square = x * x;
    Wide t = getApproximate()
                 ? apply<TanhOp>(kRootTwoOverPi * (x + 0.044715 * (square * x)))
                 : apply<ErfOp>(kRootHalf * x);
    Wide d = getApproximate()
                 ? (1 - t * t) * (kRootTwoOverPi * (1 + 0.134145 * square))
                 : kRootTwoOverPi * apply<ExpOp>(-0.5 * square);
    return dy * (0.5 * (1 + t) + (0.5 * x) * d);
  });
}

LogicalResult AddOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(
      *this, builder, [](Wide dy, Wide, Wide) { return std::pair{dy, dy}; });
}

LogicalResult SubOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(
      *this, builder, [](Wide dy, Wide, Wide) { return std::pair{dy, -dy}; });
}

LogicalResult MulOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    return std::pair{dy * b, dy * a};
  });
}

LogicalResult DivOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    return std::pair{dy / b, -dy * ((a / b) / b)};
  });
}

static Wide differentiateBase(Wide dy, Wide a, Wide b) {
  // A constant exponent stays one, so that a small power only multiplies.
  std::optional<double> exponent = b.getConstant();
  if (exponent && *exponent != 0)
    return dy * (b * apply<PowOp>(a, b.constant(*exponent - 1)));
  Wide zero = b.constant(0);
  return select(compare(Predicate::Equal, b, zero), zero,
                dy * (b * apply<PowOp>(a, b - b.constant(1))));
}

static Wide differentiateExponent(Wide dy, Wide a, Wide b, Wide y) {
  Wide zero = a.constant(0), general = dy * (y * apply<LogOp>(a));
  Wide atZero =
      select(compare(Predicate::GreaterOrEqual, b, zero), zero, general);
  return select(compare(Predicate::Equal, a, zero), atZero, general);
}

LogicalResult PowOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [&](Wide dy, Wide a, Wide b) {
    return std::pair{differentiateBase(dy, a, b),
                     differentiateExponent(dy, a, b, {builder, getResult()})};
  });
}

/// An operand gets nothing where it stands to the other as `loses` says.
static LogicalResult differentiateChoice(Operation *op, Predicate loses,
                                         GradientBuilder &builder) {
  return differentiateBinary(op, builder, [&](Wide dy, Wide a, Wide b) {
    Wide zero = dy.constant(0), half = 0.5 * dy;
    Wide share = select(compare(Predicate::Equal, a, b), half, dy);
    return std::pair{select(compare(loses, a, b), zero, share),
                     select(compare(loses, b, a), zero, share)};
  });
}

LogicalResult MaximumOp::differentiate(GradientBuilder &builder) {
  return differentiateChoice(*this, Predicate::Less, builder);
}

LogicalResult MinimumOp::differentiate(GradientBuilder &builder) {
  return differentiateChoice(*this, Predicate::Greater, builder);
}

LogicalResult SelectOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [&](Wide dy, Wide, Wide) {
    Wide zero = dy.constant(0);
    return std::pair{select(getCondition(), dy, zero),
                     select(getCondition(), zero, dy)};
  });
}
