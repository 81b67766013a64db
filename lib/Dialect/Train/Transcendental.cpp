#include "halfulp/Dialect/Train/Transcendental.h"

#include "Checks.h"
#include "Gradients.h"
#include "halfulp/Dialect/Train/Elementwise.h"

#include <numbers>

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Transcendental.cpp.inc"

void TrainDialect::registerTranscendentalOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Transcendental.cpp.inc"
      >();
}

LogicalResult Exp2Op::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * (std::numbers::ln2 * apply<Exp2Op>(x));
  });
}

LogicalResult Expm1Op::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * apply<ExpOp>(x);
  });
}

LogicalResult Log2Op::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy / (std::numbers::ln2 * x);
  });
}

LogicalResult Log10Op::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy / (std::numbers::ln10 * x);
  });
}

LogicalResult Log1pOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder,
                            [](Wide dy, Wide x, Wide) { return dy / (1 + x); });
}

LogicalResult TanOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide t = apply<TanOp>(x);
    return dy * (1 + t * t);
  });
}

LogicalResult AsinOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy / apply<SqrtOp>((1 - x) * (1 + x));
  });
}

LogicalResult AcosOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return -dy / apply<SqrtOp>((1 - x) * (1 + x));
  });
}

LogicalResult AtanOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(
      *this, builder, [](Wide dy, Wide x, Wide) { return dy / (1 + x * x); });
}

LogicalResult SinhOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * apply<CoshOp>(x);
  });
}

LogicalResult CoshOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * apply<SinhOp>(x);
  });
}

LogicalResult AsinhOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy / apply<SqrtOp>(1 + x * x);
  });
}

LogicalResult AcoshOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide a = apply<AbsOp>(x);
    return dy / apply<SqrtOp>((a - a.constant(1)) * (1 + a));
  });
}

LogicalResult AtanhOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy / ((1 - x) * (1 + x));
  });
}

LogicalResult ErfcOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * (-2 * std::numbers::inv_sqrtpi * apply<ExpOp>(-(x * x)));
  });
}

LogicalResult ErfinvOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide y = apply<ErfinvOp>(x);
    return dy * (0.5 / std::numbers::inv_sqrtpi * apply<ExpOp>(y * y));
  });
}

LogicalResult LogitOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide p = x * (1 - x), nan = x.constant(std::nan(""));
    return select(compare(Predicate::Less, p, x.constant(0)), nan, dy / p);
  });
}

LogicalResult Atan2Op::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    Wide zero = dy.constant(0), h = apply<HypotOp>(a, b);
    Value atOrigin = compare(Predicate::Equal, h, zero);
    return std::pair{select(atOrigin, zero, dy * ((b / h) / h)),
                     select(atOrigin, zero, -dy * ((a / h) / h))};
  });
}

LogicalResult HypotOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    Wide h = apply<HypotOp>(a, b);
    return std::pair{dy * (a / h), dy * (b / h)};
  });
}

/// For `a` times the logarithm of `argument`. `general` is the contribution to
/// `a` wherever that logarithm exists.
static std::pair<Wide, Wide>
differentiateScaledLog(Wide dy, Wide a, Wide argument, Wide general) {
  Wide zero = dy.constant(0);
  Wide atZero =
      select(compare(Predicate::LessOrEqual, argument, zero), zero, general);
  return {select(compare(Predicate::Equal, a, zero), atZero, general),
          (dy * a) / argument};
}

LogicalResult XlogyOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    return differentiateScaledLog(dy, a, b, apply<XlogyOp>(dy, b));
  });
}

LogicalResult Xlog1pyOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    return differentiateScaledLog(dy, a, 1 + b, apply<Xlog1pyOp>(dy, b));
  });
}
