#include "halfulp/Dialect/Train/Activation.h"

#include "Checks.h"
#include "Gradients.h"
#include "halfulp/Dialect/Train/Elementwise.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Activation.cpp.inc"

void TrainDialect::registerActivationOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Activation.cpp.inc"
      >();
}

LogicalResult SoftplusOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [&](Wide dy, Wide x, Wide) {
    Wide z = x * Wide(builder, getBeta());
    Value isLinear = compare(Predicate::Greater, z, {builder, getThreshold()});
    return select(isLinear, dy, dy * apply<SigmoidOp>(z));
  });
}

LogicalResult LogSigmoidOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    return dy * apply<SigmoidOp>(-x);
  });
}

LogicalResult EluOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [&](Wide dy, Wide x, Wide) {
    Wide slope(builder, getSlope()), depth(builder, getDepth());
    Wide rate(builder, getRate());
    Wide curved = (dy * depth) * (rate * apply<ExpOp>(rate * x));
    Value isPositive = compare(Predicate::Greater, x, x.constant(0));
    return select(isPositive, dy * slope, curved);
  });
}

LogicalResult MishOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide e = apply<ExpOp>(apply<MinimumOp>(x, x.constant(20)));
    Wide n = e * (2 + e), t = n / (2 + n);
    return dy * (t + (x * apply<SigmoidOp>(x)) * (1 - t * t));
  });
}

LogicalResult HardsigmoidOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Value rises = compare(Predicate::Less, apply<AbsOp>(x), x.constant(3));
    return select(rises, dy / dy.constant(6), dy.constant(0));
  });
}

LogicalResult HardswishOp::differentiate(GradientBuilder &builder) {
  return differentiateUnary(*this, builder, [](Wide dy, Wide x, Wide) {
    Wide three = x.constant(3), curved = dy * (0.5 + x / three);
    Wide rising =
        select(compare(Predicate::GreaterOrEqual, x, three), dy, curved);
    Value isFlat = compare(Predicate::LessOrEqual, x, x.constant(-3));
    return select(isFlat, x.constant(0), rising);
  });
}

LogicalResult PreluOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    Wide zero = dy.constant(0);
    Value isPositive = compare(Predicate::Greater, a, zero);
    return std::pair{select(isPositive, dy, dy * b),
                     select(isPositive, zero, dy * a)};
  });
}
