#include "halfulp/Dialect/Train/ClassLoss.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

namespace {

/// The lines of a loss, with their targets and the classes' weights.
template <typename T>
struct Targets {
  template <typename Op>
  Targets(Op op, Working<T> working)
      : lines(working.sizes(op.getInput()), op.getClassDimension()),
        hasProbabilities(op.hasProbabilities()), hasWeight(op.getWeight()),
        reduction(op.getReduction()), ignored(op.getIgnoreIndex()),
        // A factor of 1 has the bits of a step left out.
        weight(hasWeight ? working.read(op.getWeight())
                         : std::vector<T>(lines.length(), 1)) {
    if (hasProbabilities)
      probabilities = working.read(op.getTarget());
    else
      indices = decode<int64_t>(working.frame[op.getTarget()]);
  }

  LogicalResult check(Operation *op) const {
    return success(llvm::all_of(indices, [&](int64_t index) {
      return index == ignored ||
             succeeded(checkIndex(op, index, 0, lines.length()));
    }));
  }

  bool isIgnored(int64_t line) const {
    return !hasProbabilities && indices[line] == ignored;
  }
  /// The lines that are not ignored.
  SmallVector<int64_t> getCounted() const {
    return llvm::filter_to_vector(llvm::seq(lines.count()), [&](int64_t line) {
      return !isIgnored(line);
    });
  }

  /// The `q` of a line, which is its `p` if `epsilon` is 0.
  std::vector<T> getDistribution(int64_t line, double epsilon) const {
    std::vector<T> p(lines.length());
    if (hasProbabilities)
      p = lines.take(probabilities, line);
    else
      p[indices[line]] = 1;
    auto smoothing = static_cast<T>(epsilon);
    if (epsilon != 0)
      for (T &each : p)
        each =
            each * (1 - smoothing) + smoothing / static_cast<T>(lines.length());
    return p;
  }

  /// `value`, over `n` if the loss is a mean.
  T divideForMean(T value) const {
    if (reduction != LossReduction::Mean)
      return value;
    if (hasProbabilities || !hasWeight)
      return value / static_cast<T>(getCounted().size());
    std::vector<T> terms(lines.count());
    for (int64_t line : getCounted())
      terms[line] = weight[indices[line]];
    return value / sum(terms);
  }

  std::vector<T> reduce(const std::vector<T> &losses) const {
    if (reduction == LossReduction::None)
      return losses;
    return {divideForMean(sum(losses))};
  }

  /// The `g` of each line.
  std::vector<T> spread(std::vector<T> dy) const {
    if (reduction != LossReduction::None)
      dy.assign(lines.count(), divideForMean(dy.front()));
    return dy;
  }

  Lines lines;
  bool hasProbabilities, hasWeight;
  LossReduction reduction;
  int64_t ignored;
  std::vector<T> weight, probabilities;
  std::vector<int64_t> indices;
};

} // namespace

/// The `s` of each class.
template <typename T>
static std::vector<T> getSurprises(std::vector<T> x, T maximum, T total) {
  T logTotal = log(total);
  for (T &each : x)
    each = logTotal - (each - maximum);
  return x;
}

template <typename T>
static void evaluate(CrossEntropyOp op, const Targets<T> &targets,
                     Working<T> working) {
  const Lines &lines = targets.lines;
  double smoothing = op.getLabelSmoothing().convertToDouble();
  std::vector<T> input = working.read(op.getInput()), maxima, totals;
  std::vector<T> losses(lines.count());
  for (int64_t line : llvm::seq(lines.count())) {
    std::vector<T> x = lines.take(input, line), exponentials;
    T maximum = maxima.emplace_back(greatest(x));
    for (T logit : x)
      exponentials.push_back(exp(logit - maximum));
    T total = totals.emplace_back(sum(exponentials));
    if (targets.isIgnored(line))
      continue;
    std::vector<T> s = getSurprises(x, maximum, total);
    if (op.isDistribution()) {
      losses[line] = sumOfProducts(
          multiply(targets.getDistribution(line, smoothing), targets.weight),
          s);
    } else {
      int64_t t = targets.indices[line];
      losses[line] = s[t] * targets.weight[t];
    }
  }
  working.write(op.getResult(), targets.reduce(losses));
  working.write(op.getMaximum(), maxima);
  working.write(op.getTotal(), totals);
}

template <typename T>
static void evaluate(CrossEntropyBackwardOp op, const Targets<T> &targets,
                     Working<T> working) {
  const Lines &lines = targets.lines;
  const std::vector<T> &w = targets.weight;
  double smoothing = op.getLabelSmoothing().convertToDouble();
  std::vector<T> input = working.read(op.getInput());
  std::vector<T> g = targets.spread(working.read(op.getGradient()));
  std::vector<T> maxima = working.read(op.getMaximum());
  std::vector<T> totals = working.read(op.getTotal());
  std::vector<T> dinput(input.size()), dtarget = dinput, weightTerms = dinput;
  for (int64_t line : targets.getCounted()) {
    std::vector<T> x = lines.take(input, line), dx, dp, dw;
    std::vector<T> q = targets.getDistribution(line, smoothing);
    std::vector<T> s = getSurprises(x, maxima[line], totals[line]);
    T mass = sumOfProducts(q, w);
    for (int64_t c : llvm::seq(lines.length())) {
      T e = exp(x[c] - maxima[line]) / totals[line];
      dx.push_back(op.isDistribution()
                       ? (e * mass - q[c] * w[c]) * g[line]
                       : (e - q[c]) * (g[line] * w[targets.indices[line]]));
      dp.push_back(((s[c] * g[line]) * w[c]) * (1 - static_cast<T>(smoothing)));
      dw.push_back((s[c] * g[line]) * q[c]);
    }
    lines.put(dinput, line, dx);
    lines.put(dtarget, line, dp);
    lines.put(weightTerms, line, dw);
  }

  Sizes sizes = working.sizes(op.getInput());
  auto others = llvm::to_vector(llvm::seq<int64_t>(sizes.size()));
  llvm::erase(others, op.getClassDimension());
  std::vector<T> gradients[] = {
      dinput, dtarget, Lines(sizes, others).reduce(weightTerms, sum<T>)};
  for (auto [result, gradient] : llvm::zip(op.getResults(), gradients))
    working.write(result, gradient);
}

template <typename T>
static void evaluate(NllLossOp op, const Targets<T> &targets,
                     Working<T> working) {
  std::vector<T> x = working.read(op.getInput()), losses(targets.lines.count());
  for (int64_t line : targets.getCounted()) {
    int64_t t = targets.indices[line];
    losses[line] = -targets.lines.take(x, line)[t] * targets.weight[t];
  }
  working.write(op, targets.reduce(losses));
}

template <typename T>
static void evaluate(NllLossBackwardOp op, const Targets<T> &targets,
                     Working<T> working) {
  std::vector<T> g = targets.spread(working.read(op.getGradient()));
  std::vector<T> dinput(countElements(working.sizes(op)));
  for (int64_t line : targets.getCounted()) {
    int64_t t = targets.indices[line];
    std::vector<T> dx(targets.lines.length());
    dx[t] = -(g[line] * targets.weight[t]);
    targets.lines.put(dinput, line, dx);
  }
  working.write(op, dinput);
}

void addClassLossOps(Semantics &semantics) {
  semantics.addFloating<CrossEntropyOp, CrossEntropyBackwardOp, NllLossOp,
                        NllLossBackwardOp>([](auto op, auto working) {
    Targets targets(op, working);
    if (failed(targets.check(op)))
      return failure();
    evaluate(op, targets, working);
    return success();
  });
}

} // namespace halfulp::reference
