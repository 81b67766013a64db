#include "halfulp/Dialect/Train/Precision.h"

#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static void evaluate(GradientSumOp op, Working<T> working) {
  ValueRange contributions = op.getContributions();
  if (contributions.empty())
    return;
  std::vector<T> totals = working.read(contributions.front());
  for (Value contribution : contributions.drop_front())
    for (auto [total, term] :
         llvm::zip_equal(totals, working.read(contribution)))
      total += term;
  if (contributions.size() > 1)
    for (T &total : totals)
      total += 0;
  working.write(op, totals);
}

void addPrecisionOps(Semantics &semantics) {
  semantics.add<CastOp, StopGradientOp>([](auto op, Frame &frame) {
    frame[op] = convert(frame[op.getInput()], op.getType().getElementType());
  });
  semantics.addFloating<GradientSumOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
