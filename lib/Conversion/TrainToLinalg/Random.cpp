#include "halfulp/Dialect/Train/Random.h"

#include "Lowerings.h"
#include "halfulp/Numerics/Random.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::conversion {

static Value lowerDropout(TensorBuilder &builder, train::DropoutOp op) {
  return builder.generate(
      builder.shapeOf(op), getWorkingType(op), [&](Point &at) {
        Scalar x = at(op.getInput());
        return x * at.keep(op.getSeed(), op.getStream(),
                           op.getProbability().convertToDouble());
      });
}

static Value lowerRandom(TensorBuilder &builder, train::RandomOp op) {
  Shape shape = builder.shapeOf(op);
  Type element = getWorkingType(op), i64 = builder.getI64Type();
  return builder.generate(shape, element, [&](Point &at) {
    Value seed = at.exact(op.getSeed()).getValue();
    auto getWord = [&](Scalar index) {
      return Scalar(
          builder, numerics::buildRandomBits(builder, builder.getLoc(), seed,
                                             op.getStream(), index.getValue()));
    };
    auto getHalf = [&](Scalar index) {
      return getWord(index).to(i64) & 0xFFFFFFFF;
    };
    auto getPair = [&](Scalar first) {
      Scalar low = getHalf(first);
      return getHalf(first | 1) * 0x1p32 | low;
    };
    Scalar index = linearize(builder, at.coordinates(), shape).to(i64);
    Scalar bits = element == i64 ? getPair(index * 2) : getWord(index);
    Scalar bound = at(op.getBound()), isWhole = bound == 0;
    return select(isWhole, bits,
                  bits.apply<arith::RemUIOp>(select(isWhole, 1, bound)));
  });
}

void addRandomLowerings(Lowerings &lowerings) {
  lowerings.add<train::RandomOp>(lowerRandom);
  lowerings.add<train::DropoutOp>(lowerDropout);
}

} // namespace halfulp::conversion
