#include "halfulp/Dialect/Train/Norm.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {
namespace {
/// All that tells one norm from another.
struct Sharing {
  /// Each line holds the elements that share statistics, or a parameter.
  Lines statistics, parameters;
  bool isFrozen = false;
};
} // namespace

template <typename Op>
static Sharing getSharing(Op op, Sizes sizes) {
  if constexpr (requires { op.getAxis(); }) {
    auto axis = static_cast<int64_t>(op.getAxis());
    SmallVector<int64_t> plane = {countElements(sizes.take_front(axis)),
                                  countElements(sizes.drop_front(axis))};
    return {{plane, 1}, {plane, 0}};
  } else {
    int64_t batch = sizes[0], positions = countElements(sizes.drop_front(2));
    SmallVector<int64_t> cube = {batch, sizes[1], positions};
    Lines channels(cube, {0, 2});
    if constexpr (requires { op.getGroups(); }) {
      auto groups = static_cast<int64_t>(op.getGroups());
      return {{{batch, groups, sizes[1] / groups * positions}, 2}, channels};
    } else {
      if (isa<BatchNormOp, BatchNormBackwardOp>(*op) || op.getFrozen())
        return {channels, channels, op.getFrozen()};
      return {{cube, 2}, channels};
    }
  }
}

/// Sets each element of `tensor` to `combine` of it and its line's number.
template <typename T, typename Combine>
static void apply(std::vector<T> &tensor, Combine combine, const Lines &lines,
                  const std::vector<T> &numbers) {
  for (int64_t line = 0; line < lines.count(); ++line) {
    std::vector<T> elements = lines.take(tensor, line);
    for (T &element : elements)
      element = combine(element, numbers[line]);
    lines.put(tensor, line, elements);
  }
}

/// `(Σ term) / (n − correction)` for each line.
template <typename T>
static std::vector<T> average(const Lines &lines, const std::vector<T> &terms,
                              T correction = 0) {
  return lines.reduce(terms, [&](const std::vector<T> &line) {
    return sum(line) / (static_cast<T>(line.size()) - correction);
  });
}

/// Gives the running statistics' next values, from those of the input.
template <typename Op, typename T>
static void update(Op op, Working<T> working, std::vector<T> means,
                   std::vector<T> variances) {
  Sizes sizes = working.sizes(op.getInput());
  if (isa<InstanceNormOp>(*op)) {
    Lines samples(sizes.take_front(2), 0);
    means = average(samples, means);
    variances = average(samples, variances);
  }
  T m = working.read(op.getMomentum()).front();
  auto move = [&](Value result, Value running, const std::vector<T> &targets) {
    std::vector<T> values = working.read(running);
    if (countElements(sizes))
      for (auto [value, target] : llvm::zip_equal(values, targets))
        value = (1 - m) * value + m * target;
    working.write(result, values);
  };
  move(op.getUpdated()[0], op.getRunningMean(), means);
  move(op.getUpdated()[1], op.getRunningVariance(), variances);
}

template <typename Op, typename T>
static void normalize(Op op, Working<T> working) {
  auto [statistics, parameters, isFrozen] =
      getSharing(op, working.sizes(op.getInput()));
  constexpr bool kMayRun = requires { op.getRunningMean(); };
  std::vector<T> y = working.read(op.getInput()), means, variances;
  if constexpr (kMayRun) {
    if (isFrozen) {
      means = working.read(op.getRunningMean());
      variances = working.read(op.getRunningVariance());
    }
  }
  if (op.getMean()) {
    if (!isFrozen)
      means = average(statistics, y);
    apply(y, std::minus(), statistics, means);
    working.write(op.getMean(), means);
  }
  if (!isFrozen)
    variances = average(statistics, multiply(y, y));
  if constexpr (kMayRun)
    if (op.getMomentum())
      update(op, working, means, average<T>(statistics, multiply(y, y), 1));

  auto epsilon = static_cast<T>(op.getEpsilon().convertToDouble());
  std::vector<T> rstds = variances;
  for (T &element : rstds)
    element = 1 / std::sqrt(element + epsilon);
  apply(y, std::multiplies(), statistics, rstds);
  if (op.getWeight())
    apply(y, std::multiplies(), parameters, working.read(op.getWeight()));
  if (op.getBias())
    apply(y, std::plus(), parameters, working.read(op.getBias()));
  working.write(op.getResult(), y);
  working.write(op.getRstd(), rstds);
}

template <typename Op, typename T>
static void differentiate(Op op, Working<T> working) {
  auto [statistics, parameters, isFrozen] =
      getSharing(op, working.sizes(op.getInput()));
  std::vector<T> dy = working.read(op.getGradient());
  std::vector<T> rstds = working.read(op.getRstd());
  std::vector<T> h = working.read(op.getInput());
  if (op.getMean())
    apply(h, std::minus(), statistics, working.read(op.getMean()));
  apply(h, std::multiplies(), statistics, rstds);

  if (isUsed(op.getWeightGradient()))
    working.write(op.getWeightGradient(),
                  parameters.reduce(multiply(dy, h), sum<T>));
  if (isUsed(op.getBiasGradient()))
    working.write(op.getBiasGradient(), parameters.reduce(dy, sum<T>));
  if (!isUsed(op.getInputGradient()))
    return;

  bool weighsLast = isa<BatchNormBackwardOp>(*op) && !isFrozen;
  std::vector<T> g = dy;
  if (op.getWeight() && !weighsLast)
    apply(g, std::multiplies(), parameters, working.read(op.getWeight()));
  if (!isFrozen) {
    apply(h, std::multiplies(), statistics,
          average(statistics, multiply(g, h)));
    if (op.getMean())
      apply(g, std::minus(), statistics, average(statistics, g));
    for (auto [element, along] : llvm::zip_equal(g, h))
      element -= along;
  }
  apply(g, std::multiplies(), statistics, rstds);
  if (op.getWeight() && weighsLast)
    apply(g, std::multiplies(), parameters, working.read(op.getWeight()));
  working.write(op.getInputGradient(), g);
}

void addNormOps(Semantics &semantics) {
  semantics.addFloating<BatchNormOp, GroupNormOp, InstanceNormOp, LayerNormOp,
                        RmsNormOp>(
      [](auto op, auto working) { normalize(op, working); });
  semantics.addFloating<BatchNormBackwardOp, GroupNormBackwardOp,
                        InstanceNormBackwardOp, LayerNormBackwardOp,
                        RmsNormBackwardOp>(
      [](auto op, auto working) { differentiate(op, working); });
}

} // namespace halfulp::reference
