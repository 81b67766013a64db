#include "halfulp/Dialect/Train/Discrete.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Discrete.cpp.inc"

void TrainDialect::registerDiscreteOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Discrete.cpp.inc"
      >();
}

// A step function contributes nothing.
LogicalResult FloorOp::differentiate(GradientBuilder &) { return success(); }
LogicalResult CeilOp::differentiate(GradientBuilder &) { return success(); }
LogicalResult RoundOp::differentiate(GradientBuilder &) { return success(); }
LogicalResult TruncOp::differentiate(GradientBuilder &) { return success(); }
LogicalResult SignOp::differentiate(GradientBuilder &) { return success(); }
LogicalResult TruncDivOp::differentiate(GradientBuilder &) { return success(); }
LogicalResult FloorDivOp::differentiate(GradientBuilder &) { return success(); }

LogicalResult CopysignOp::differentiate(GradientBuilder &builder) {
  Wide dy(builder, builder.getGradient()), a(builder, getLhs());
  Wide zero = dy.constant(0), y = apply<CopysignOp>(a, Wide(builder, getRhs()));
  Wide general = dy * (y / a);
  contributeBroadcast(
      builder, a, select(compare(Predicate::Equal, a, zero), zero, general));
  return success();
}

LogicalResult FmodOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    return std::pair{dy, -dy * apply<TruncDivOp>(a, b)};
  });
}

LogicalResult RemainderOp::differentiate(GradientBuilder &builder) {
  return differentiateBinary(*this, builder, [](Wide dy, Wide a, Wide b) {
    return std::pair{dy, -dy * apply<FloorDivOp>(a, b)};
  });
}
