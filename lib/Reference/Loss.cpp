#include "halfulp/Dialect/Train/Loss.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

namespace {

struct Targets {
  /// Nothing for an ignored row.
  std::vector<std::optional<int64_t>> classes;
  /// How many rows are not ignored.
  int64_t counted = 0;
};

} // namespace

template <typename Op>
static FailureOr<Targets> readTargets(Op op, Frame &frame) {
  Targets targets;
  for (int64_t target : decode<int64_t>(frame[op.getTarget()])) {
    targets.classes.emplace_back();
    if (target == static_cast<int64_t>(op.getIgnoreIndex()))
      continue;
    if (failed(checkIndex(op, target, 0, frame[op.getLogits()].sizes[1])))
      return failure();
    targets.classes.back() = target;
    ++targets.counted;
  }
  return targets;
}

template <typename T>
static void evaluate(CrossEntropyOp op, const Targets &targets,
                     Working<T> working) {
  std::vector<T> logits = working.read(op.getLogits()), maxima, totals, losses;
  Lines rows(working.sizes(op.getLogits()), 1);
  for (auto [row, target] : llvm::enumerate(targets.classes)) {
    std::vector<T> x = rows.take(logits, row), exponentials;
    T maximum = maxima.emplace_back(greatest(x));
    for (T logit : x)
      exponentials.push_back(exp(logit - maximum));
    T total = totals.emplace_back(sum(exponentials));
    losses.push_back(target ? log(total) - (x[*target] - maximum) : 0);
  }

  if (op.getReduction() != LossReduction::None)
    losses = {sum(losses)};
  if (op.getReduction() == LossReduction::Mean)
    losses.front() /= static_cast<T>(targets.counted);
  working.write(op.getResult(), losses);
  working.write(op.getMaximum(), maxima);
  working.write(op.getTotal(), totals);
}

template <typename T>
static void evaluate(CrossEntropyBackwardOp op, const Targets &targets,
                     Working<T> working) {
  std::vector<T> x = working.read(op.getLogits()), dx(x.size());
  std::vector<T> dy =
      working.read(op.getGradient(), working.sizes(op.getTarget()));
  std::vector<T> maxima = working.read(op.getMaximum());
  std::vector<T> totals = working.read(op.getTotal());
  int64_t classes = working.sizes(op)[1];
  for (auto [row, target] : llvm::enumerate(targets.classes)) {
    if (!target)
      continue;
    T g = dy[row];
    if (op.getReduction() == LossReduction::Mean)
      g /= static_cast<T>(targets.counted);
    for (int64_t column = 0; column < classes; ++column) {
      int64_t i = row * classes + column;
      T h = column == *target ? 1 : 0;
      dx[i] = (exp(x[i] - maxima[row]) / totals[row] - h) * g;
    }
  }
  working.write(op, dx);
}

void addLossOps(Semantics &semantics) {
  semantics.addFloating<CrossEntropyOp, CrossEntropyBackwardOp>(
      [](auto op, auto working) {
        FailureOr<Targets> targets = readTargets(op, working.frame);
        if (succeeded(targets))
          evaluate(op, *targets, working);
        return LogicalResult(targets);
      });
}

} // namespace halfulp::reference
