#include "halfulp/Dialect/Train/Random.h"

#include "Random.h"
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

void addRandomOps(Semantics &semantics) {
  semantics.addFloating<DropoutOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
