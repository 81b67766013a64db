#include "halfulp/Dialect/Train/Random.h"

#include "Dropout.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static void evaluate(DropoutOp op, Working<T> working) {
  Dropout dropout(working.frame.getInteger(op.getSeed()), op.getStream(),
                  op.getProbability().convertToDouble());
  std::vector<T> x = working.read(op.getInput());
  for (size_t i = 0; i < x.size(); ++i)
    x[i] *= dropout.keep<T>(i);
  working.write(op, x);
}

static void draw(RandomOp op, Frame &frame) {
  Type element = op.getType().getElementType();
  bool isWide = element.isInteger(64);
  uint64_t seed = frame.getInteger(op.getSeed());
  uint64_t bound = frame.getInteger(op.getBound());
  bound = isWide ? bound : static_cast<uint32_t>(bound);
  auto getWord = [&](uint64_t index) -> uint64_t {
    return numerics::randomBits(seed, op.getStream(), index);
  };
  std::vector<int64_t> y(countElements(frame[op].sizes));
  for (size_t i = 0; i < y.size(); ++i) {
    uint64_t bits =
        isWide ? getWord(2 * i) | getWord(2 * i + 1) << 32 : getWord(i);
    y[i] = static_cast<int64_t>(bound ? bits % bound : bits);
  }
  frame[op].bytes = encode(y, element);
}

void addRandomOps(Semantics &semantics) {
  semantics.add<RandomOp>(draw);
  semantics.addFloating<DropoutOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
