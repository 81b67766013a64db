#include "Orders.h"
#include "Semantics.h"
#include "halfulp/Dialect/Train/Softmax.h"
#include "halfulp/Support/Order.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static T decay(T from, T to) {
  return from == to ? 1 : exp(from - to);
}

/// The `D(w, m)` of the op's description.
template <typename T>
static std::vector<T> scanDecaying(const std::vector<T> &w,
                                   const std::vector<T> &m,
                                   int levels = LogCumSumExpOp::kLevels) {
  size_t block = levels ? kScanBlock : w.size();
  std::vector<T> sums, totals, lasts;
  for (size_t i = 0; i < w.size(); ++i) {
    std::vector<T> terms;
    for (size_t j = i - i % block; j <= i; ++j)
      terms.push_back(w[j] * decay(m[j], m[i]));
    sums.push_back(sum(terms));
    if (terms.size() == block) {
      totals.push_back(sums.back());
      lasts.push_back(m[i]);
    }
  }
  if (w.size() <= block)
    return sums;
  std::vector<T> carries = scanDecaying(totals, lasts, levels - 1);
  for (size_t i = block; i < w.size(); ++i)
    sums[i] += carries[i / block - 1] * decay(lasts[i / block - 1], m[i]);
  return sums;
}

namespace {
/// The values that the description names, for one line.
template <typename T>
struct Steps {
  explicit Steps(const std::vector<T> &x) {
    for (T term : x) {
      m.push_back(m.empty() ? term : maximum(m.back(), term));
      e.push_back(decay(term, m.back()));
    }
    s = scanDecaying(e, m);
  }

  std::vector<T> m, e, s;
};
} // namespace

template <typename T>
static void evaluate(LogCumSumExpOp op, Working<T> working) {
  std::vector<T> x = working.read(op.getInput());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line) {
    Steps<T> steps(lines.take(x, line));
    std::vector<T> y;
    for (auto [s, m] : llvm::zip_equal(steps.s, steps.m))
      y.push_back(log(s) + m);
    lines.put(x, line, y);
  }
  working.write(op, x);
}

template <typename T>
static void evaluate(LogCumSumExpBackwardOp op, Working<T> working) {
  std::vector<T> x = working.read(op.getInput());
  std::vector<T> gradient = working.read(op.getGradient());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line) {
    Steps<T> steps(lines.take(x, line));
    std::vector<T> dy = lines.take(gradient, line), shares, negated;
    for (size_t i : llvm::reverse(llvm::seq(dy.size()))) {
      shares.push_back(dy[i] / steps.s[i]);
      negated.push_back(-steps.m[i]);
    }
    std::vector<T> sums = scanDecaying(shares, negated), dx;
    for (auto [e, total] : llvm::zip_equal(steps.e, llvm::reverse(sums)))
      dx.push_back(e * total);
    lines.put(gradient, line, dx);
  }
  working.write(op, gradient);
}

void addLogCumSumExpOps(Semantics &semantics) {
  semantics.addFloating<LogCumSumExpOp, LogCumSumExpBackwardOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
