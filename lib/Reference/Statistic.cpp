#include "halfulp/Dialect/Train/Statistic.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static T toWorking(const APFloat &number) {
  return static_cast<T>(number.convertToDouble());
}

template <typename T, typename Function>
static std::vector<T> map(std::vector<T> x, Function function) {
  for (T &element : x)
    element = function(element);
  return x;
}

namespace {
/// The steps of `train.var` on one line.
template <typename T>
struct Spread {
  Spread(const std::vector<T> &x, const APFloat &correction)
      : c(center(center(x))),
        d(maximum<T>(static_cast<T>(x.size()) - toWorking<T>(correction), 0)),
        variance(sumOfProducts(c, c) / d) {}

  static std::vector<T> center(const std::vector<T> &x) {
    T mean = sum(x) / static_cast<T>(x.size());
    return map(x, [&](T element) { return element - mean; });
  }

  std::vector<T> c;
  T d, variance;
};
} // namespace

template <typename T>
static T getNorm(const std::vector<T> &x, double p) {
  std::vector<T> a = map(x, [](T element) { return std::abs(element); });
  if (p == 0)
    return sum(map(x, [](T element) -> T { return element != 0; }));
  if (p == 1)
    return sum(a);
  if (p == 2)
    return std::sqrt(sumOfProducts(x, x));
  if (std::isinf(p))
    return p > 0 ? greatest(a) : llvm::accumulate(a, a.front(), minimum<T>);
  T total =
      sum(map(a, [&](T element) { return pow(element, static_cast<T>(p)); }));
  return pow(total, static_cast<T>(1 / p));
}

template <typename T>
static std::vector<T> getSlope(const std::vector<T> &x, double p) {
  T norm = getNorm(x, p);
  auto isExtreme = [&](T element) { return std::abs(element) == norm; };
  T k = sum(map(x, [&](T element) -> T { return isExtreme(element); }));
  return map(x, [&](T element) -> T {
    auto sign = static_cast<T>((element > 0) - (element < 0));
    if (p == 0)
      return 0;
    if (p == 1)
      return sign;
    if (p == 2)
      return norm == 0 ? 0 : element / norm;
    if (std::isinf(p))
      return isExtreme(element) ? sign / k : 0;
    if (element == 0 || norm == 0)
      return 0;
    return sign * pow(std::abs(element) / norm, static_cast<T>(p - 1));
  });
}

template <typename T>
static std::vector<T> divide(const std::vector<T> &x, T divisor) {
  return map(x, [&](T element) { return element / divisor; });
}

/// `(dy − t · slope(x)) / d`.
template <typename T>
static std::vector<T> project(std::vector<T> dy, T t, const std::vector<T> &x,
                              double p, T d) {
  for (auto [element, slope] : llvm::zip_equal(dy, getSlope(x, p)))
    element = (element - t * slope) / d;
  return dy;
}

// Each `compute` gives an op's result for one line `x`. `dy` is the gradient of
// that line's result: one number, or a line of them.

template <typename T>
using Line = const std::vector<T> &;

template <typename T>
static std::vector<T> compute(VarOp op, Line<T> x) {
  return {Spread(x, op.getCorrection()).variance};
}

template <typename T>
static std::vector<T> compute(VarBackwardOp op, Line<T> x, Line<T> dy) {
  Spread spread(x, op.getCorrection());
  return map(spread.c, [&](T c) { return c * ((2 * dy[0]) / spread.d); });
}

template <typename T>
static std::vector<T> compute(StdOp op, Line<T> x) {
  return {std::sqrt(Spread(x, op.getCorrection()).variance)};
}

template <typename T>
static std::vector<T> compute(StdBackwardOp op, Line<T> x, Line<T> dy) {
  Spread spread(x, op.getCorrection());
  T y = std::sqrt(spread.variance);
  T s = y == 0 ? 0 : (dy[0] / y) / spread.d;
  return map(spread.c, [&](T c) { return c * s; });
}

template <typename T>
static std::vector<T> compute(VectorNormOp op, Line<T> x) {
  return {getNorm(x, op.getOrder().convertToDouble())};
}

template <typename T>
static std::vector<T> compute(VectorNormBackwardOp op, Line<T> x, Line<T> dy) {
  return map(getSlope(x, op.getOrder().convertToDouble()),
             [&](T slope) { return dy[0] * slope; });
}

template <typename T>
static std::vector<T> compute(NormalizeOp op, Line<T> x) {
  T norm = getNorm(x, op.getOrder().convertToDouble());
  return divide(x, maximum(norm, toWorking<T>(op.getEpsilon())));
}

template <typename T>
static std::vector<T> compute(NormalizeBackwardOp op, Line<T> x, Line<T> dy) {
  double p = op.getOrder().convertToDouble();
  T norm = getNorm(x, p), epsilon = toWorking<T>(op.getEpsilon());
  T d = maximum(norm, epsilon);
  return project(dy, norm < epsilon ? 0 : sumOfProducts(dy, divide(x, d)), x, p,
                 d);
}

template <typename Op, typename T>
static void evaluate(Op op, Working<T> working) {
  Lines lines(working.sizes(op.getInput()), op.getDimensions());
  // A tensor that lacks the dimensions has lines of one element.
  auto getLines = [&](Value tensor) {
    Sizes sizes = working.sizes(tensor);
    bool isWhole = sizes.size() == working.sizes(op.getInput()).size();
    return isWhole ? lines : Lines(sizes, {});
  };
  Lines results = getLines(op);
  std::vector<T> x = working.read(op.getInput());
  std::vector<T> y(countElements(working.sizes(op)));
  if constexpr (requires { op.getGradient(); }) {
    Lines gradients = getLines(op.getGradient());
    std::vector<T> dy = working.read(op.getGradient());
    for (int64_t line = 0; line < lines.count(); ++line)
      results.put(y, line,
                  compute(op, lines.take(x, line), gradients.take(dy, line)));
  } else {
    for (int64_t line = 0; line < lines.count(); ++line)
      results.put(y, line, compute(op, lines.take(x, line)));
  }
  working.write(op, y);
}

namespace {
/// The operands of a cosine similarity, broadcast.
template <typename T>
struct Vectors {
  template <typename Op>
  Vectors(Op op, Working<T> working)
      : sizes(working.frame.getBroadcastSizes({op.getLhs(), op.getRhs()})),
        lines(sizes, op.getDimension()), epsilon(toWorking<T>(op.getEpsilon())),
        lhs(working.read(op.getLhs(), sizes)),
        rhs(working.read(op.getRhs(), sizes)) {}

  T getDivisor(Line<T> x) const { return maximum(getNorm(x, 2), epsilon); }
  std::vector<T> getUnit(Line<T> x) const { return divide(x, getDivisor(x)); }

  SmallVector<int64_t> sizes;
  Lines lines;
  T epsilon;
  std::vector<T> lhs, rhs;
};
} // namespace

template <typename T>
static void evaluate(CosineSimilarityOp op, Working<T> working) {
  Vectors<T> vectors(op, working);
  const Lines &lines = vectors.lines;
  std::vector<T> y(lines.count());
  for (int64_t line = 0; line < lines.count(); ++line)
    y[line] = sumOfProducts(vectors.getUnit(lines.take(vectors.lhs, line)),
                            vectors.getUnit(lines.take(vectors.rhs, line)));
  working.write(op, y);
}

template <typename T>
static void evaluate(CosineSimilarityBackwardOp op, Working<T> working) {
  Vectors<T> vectors(op, working);
  const Lines &lines = vectors.lines;
  std::vector<T> dy = working.read(op.getGradient());
  auto differentiate = [&](Value result, Line<T> own, Line<T> other) {
    std::vector<T> terms(own.size());
    for (int64_t line = 0; line < lines.count(); ++line) {
      std::vector<T> a = lines.take(own, line);
      std::vector<T> v = vectors.getUnit(lines.take(other, line));
      T y = sumOfProducts(vectors.getUnit(a), v);
      lines.put(terms, line,
                map(project(v, y, a, 2, vectors.getDivisor(a)),
                    [&](T element) { return dy[line] * element; }));
    }
    Lines copies = Lines::ofCopies(working.sizes(result), vectors.sizes);
    working.write(result, copies.reduce(terms, sum<T>));
  };
  differentiate(op.getLhsGradient(), vectors.lhs, vectors.rhs);
  differentiate(op.getRhsGradient(), vectors.rhs, vectors.lhs);
}

void addStatisticOps(Semantics &semantics) {
  semantics
      .addFloating<CosineSimilarityOp, CosineSimilarityBackwardOp, NormalizeOp,
                   NormalizeBackwardOp, StdOp, StdBackwardOp, VarOp,
                   VarBackwardOp, VectorNormOp, VectorNormBackwardOp>(
          [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
