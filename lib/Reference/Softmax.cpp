#include "halfulp/Dialect/Train/Softmax.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

/// `exp(x − maximum)`.
template <typename T>
static std::vector<T> exponentiate(std::vector<T> x, T maximum) {
  for (T &element : x)
    element = exp(element - maximum);
  return x;
}

template <typename T>
static void evaluate(SoftmaxOp op, Working<T> working) {
  std::vector<T> x = working.read(op.getInput()), y(x.size());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line) {
    std::vector<T> terms = lines.take(x, line);
    std::vector<T> e = exponentiate(terms, greatest(terms));
    T total = sum(e);
    for (T &element : e)
      element /= total;
    lines.put(y, line, e);
  }
  working.write(op, y);
}

template <typename T>
static void evaluate(SoftmaxBackwardOp op, Working<T> working) {
  std::vector<T> gradient = working.read(op.getGradient());
  std::vector<T> output = working.read(op.getOutput()), dx(output.size());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line) {
    std::vector<T> dy = lines.take(gradient, line),
                   y = lines.take(output, line);
    T projection = sumOfProducts(dy, y);
    for (size_t i = 0; i < y.size(); ++i)
      dy[i] = y[i] * (dy[i] - projection);
    lines.put(dx, line, dy);
  }
  working.write(op, dx);
}

template <typename T>
static void evaluate(LogSoftmaxOp op, Working<T> working) {
  std::vector<T> x = working.read(op.getInput()), y(x.size()), maxima, totals;
  Lines lines(working.sizes(op.getInput()), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line) {
    std::vector<T> terms = lines.take(x, line);
    T maximum = maxima.emplace_back(greatest(terms));
    T logarithm = log(totals.emplace_back(sum(exponentiate(terms, maximum))));
    for (T &element : terms)
      element = (element - maximum) - logarithm;
    lines.put(y, line, terms);
  }
  working.write(op.getResult(), y);
  working.write(op.getMaximum(), maxima);
  working.write(op.getTotal(), totals);
}

template <typename T>
static void evaluate(LogSoftmaxBackwardOp op, Working<T> working) {
  std::vector<T> gradient = working.read(op.getGradient());
  std::vector<T> x = working.read(op.getInput()), dx(x.size());
  std::vector<T> maxima = working.read(op.getMaximum());
  std::vector<T> totals = working.read(op.getTotal());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line) {
    std::vector<T> dy = lines.take(gradient, line);
    std::vector<T> e = exponentiate(lines.take(x, line), maxima[line]);
    T share = sum(dy) / totals[line];
    for (size_t i = 0; i < e.size(); ++i)
      dy[i] -= e[i] * share;
    lines.put(dx, line, dy);
  }
  working.write(op, dx);
}

/// The `m` of `train.logsumexp`.
template <typename T>
static T getFiniteMaximum(const std::vector<T> &x) {
  constexpr T kLargest = std::numeric_limits<T>::max();
  return minimum(maximum(greatest(x), -kLargest), kLargest);
}

template <typename T>
static void evaluate(LogSumExpOp op, Working<T> working) {
  Lines lines(working.sizes(op.getInput()), op.getDimensions());
  working.write(op, lines.reduce(working.read(op.getInput()),
                                 [](const std::vector<T> &x) {
                                   T m = getFiniteMaximum(x);
                                   return log(sum(exponentiate(x, m))) + m;
                                 }));
}

template <typename T>
static void evaluate(LogSumExpBackwardOp op, Working<T> working) {
  std::vector<T> dy = working.read(op.getGradient());
  std::vector<T> x = working.read(op.getInput()), dx(x.size());
  Lines lines(working.sizes(op), op.getDimensions());
  for (int64_t line = 0; line < lines.count(); ++line) {
    std::vector<T> terms = lines.take(x, line);
    std::vector<T> e = exponentiate(terms, getFiniteMaximum(terms));
    T share = dy[line] / sum(e);
    for (T &element : e)
      element *= share;
    lines.put(dx, line, e);
  }
  working.write(op, dx);
}

void addSoftmaxOps(Semantics &semantics) {
  semantics.addFloating<LogSoftmaxOp, LogSoftmaxBackwardOp, LogSumExpOp,
                        LogSumExpBackwardOp, SoftmaxOp, SoftmaxBackwardOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
