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
  semantics.add<GradientSumOp>([](GradientSumOp op, Frame &frame) {
    Type type = getWorkingType(op.getType());
    for (Type contribution : op.getContributions().getTypes())
      if (getWorkingType(contribution).isF64())
        type = getWorkingType(contribution);
    return Semantics::workInFloats(
        type, [](auto op, auto working) { evaluate(op, working); }, op, frame);
  });
}

} // namespace halfulp::reference
