#include "halfulp/Dialect/Train/Norm.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

/// The lines through the dimensions [`first`, `end`).
static Lines getLines(Sizes sizes, int64_t first, int64_t end) {
  return {sizes, llvm::to_vector(llvm::seq(first, end))};
}

/// Multiplies by the layer norm's weight, if it has one.
template <typename Op, typename T>
static std::vector<T> applyWeight(Op op, Working<T> working, std::vector<T> x) {
  if (op.getWeight())
    for (auto [element, weight] : llvm::zip_equal(
             x, working.read(op.getWeight(), working.sizes(op.getInput()))))
      element *= weight;
  return x;
}

template <typename T>
static void evaluate(LayerNormOp op, Working<T> working) {
  Sizes sizes = working.sizes(op.getInput());
  Lines rows = getLines(sizes, op.getAxis(), sizes.size());
  auto n = static_cast<T>(rows.length());
  auto epsilon = static_cast<T>(op.getEpsilon().convertToDouble());

  std::vector<T> x = working.read(op.getInput()), y(x.size()), means, rstds;
  for (int64_t row = 0; row < rows.count(); ++row) {
    std::vector<T> c = rows.take(x, row);
    T mean = means.emplace_back(sum(c) / n);
    for (T &element : c)
      element -= mean;
    T rstd =
        rstds.emplace_back(1 / std::sqrt(sumOfProducts(c, c) / n + epsilon));
    for (T &element : c)
      element *= rstd;
    rows.put(y, row, c);
  }

  y = applyWeight(op, working, std::move(y));
  if (op.getBias())
    for (auto [element, bias] :
         llvm::zip_equal(y, working.read(op.getBias(), sizes)))
      element += bias;
  working.write(op.getResult(), y);
  working.write(op.getMean(), means);
  working.write(op.getRstd(), rstds);
}

template <typename T>
static void evaluate(LayerNormBackwardOp op, Working<T> working) {
  Sizes sizes = working.sizes(op.getInput());
  Lines rows = getLines(sizes, op.getAxis(), sizes.size());
  Lines columns = getLines(sizes, 0, op.getAxis());
  std::vector<T> dy = working.read(op.getGradient());
  std::vector<T> means = working.read(op.getMean());
  std::vector<T> rstds = working.read(op.getRstd());

  std::vector<T> h = working.read(op.getInput());
  for (auto [i, element] : llvm::enumerate(h))
    element = (element - means[i / rows.length()]) * rstds[i / rows.length()];

  if (isUsed(op.getInputGradient())) {
    auto n = static_cast<T>(rows.length());
    std::vector<T> weighted = applyWeight(op, working, dy), dx(dy.size());
    for (int64_t row = 0; row < rows.count(); ++row) {
      std::vector<T> g = rows.take(weighted, row),
                     normalized = rows.take(h, row);
      T offset = sum(g) / n, slope = sumOfProducts(g, normalized) / n;
      for (size_t i = 0; i < g.size(); ++i)
        g[i] = ((g[i] - offset) - normalized[i] * slope) * rstds[row];
      rows.put(dx, row, g);
    }
    working.write(op.getInputGradient(), dx);
  }
  if (isUsed(op.getWeightGradient())) {
    std::vector<T> dweight(columns.count());
    for (auto [column, total] : llvm::enumerate(dweight))
      total = sumOfProducts(columns.take(dy, column), columns.take(h, column));
    working.write(op.getWeightGradient(), dweight);
  }
  if (isUsed(op.getBiasGradient()))
    working.write(op.getBiasGradient(), columns.reduce(dy, sum<T>));
}

template <typename T>
static void evaluate(SoftmaxOp op, Working<T> working) {
  std::vector<T> x = working.read(op.getInput()), y(x.size());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line) {
    std::vector<T> e = lines.take(x, line);
    T maximum = greatest(e);
    for (T &element : e)
      element = exp(element - maximum);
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

void addNormOps(Semantics &semantics) {
  semantics.addFloating<LayerNormOp, LayerNormBackwardOp, SoftmaxOp,
                        SoftmaxBackwardOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
