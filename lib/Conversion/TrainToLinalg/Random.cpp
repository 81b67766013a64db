#include "halfulp/Dialect/Train/Random.h"

#include "Lowerings.h"
#include "halfulp/Numerics/Random.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::conversion {

Scalar buildKeep(TensorBuilder &builder, Point &at, Value seed, uint32_t stream,
                 double probability) {
  // No 32-bit word reaches the threshold of 2^32.
  if (probability == 1)
    return at.constant(0);
  Scalar index = linearize(builder, at.coordinates(), at.getShape())
                     .to(builder.getI64Type());
  Value word = numerics::buildRandomBits(builder, builder.getLoc(),
                                         at.exact(seed).getValue(), stream,
                                         index.getValue());
  APInt threshold(32, static_cast<uint32_t>(probability * 0x1p32));
  Value dropped = arith::CmpIOp::create(
      builder, arith::CmpIPredicate::ult, word,
      arith::ConstantOp::create(
          builder, builder.getIntegerAttr(word.getType(), threshold)));
  return select({builder, dropped}, 0, at.constant(1 / (1 - probability)));
}

static Value lowerDropout(TensorBuilder &builder, train::DropoutOp op) {
  return builder.generate(
      builder.shapeOf(op), getWorkingType(op), [&](Point &at) {
        Scalar x = at(op.getInput());
        return x * buildKeep(builder, at, op.getSeed(), op.getStream(),
                             op.getProbability().convertToDouble());
      });
}

void addRandomLowerings(Lowerings &lowerings) {
  lowerings.add<train::DropoutOp>(lowerDropout);
}

} // namespace halfulp::conversion
