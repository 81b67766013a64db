#include "halfulp/Dialect/Train/Statistic.h"

#include "Lowerings.h"
#include "Slices.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::conversion {

template <typename Op>
static Slices getLines(TensorBuilder &builder, Op op) {
  return {builder, getWorkingType(op.getResult()),
          builder.shapeOf(op.getInput()), op.getDimensions()};
}

static Scalar pow(Scalar x, double exponent) {
  return x.apply<math::PowFOp>(x.like(exponent));
}

namespace {
/// The steps of `train.var`.
struct Spread {
  template <typename Op>
  Spread(TensorBuilder &builder, Op op)
      : lines(getLines(builder, op)), x(op.getInput()),
        correction(op.getCorrection().convertToDouble()) {
    mean = lines.average([&](Point &at) { return at(x); });
    remainder = lines.average([&](Point &at) { return r(at); });
    squares = lines.sum([&](Point &at) {
      Scalar centered = c(at);
      return centered * centered;
    });
  }

  // For each element.
  Scalar r(Point &at) const { return at(x) - lines.read(at, mean); }
  Scalar c(Point &at) const { return r(at) - lines.read(at, remainder); }
  // For each line.
  Scalar d(Point &at) const { return maximum(lines.count(at) - correction, 0); }
  Scalar variance(Point &at) const { return at(squares) / d(at); }

  /// `c` times its line's `factor`.
  Value scale(Formula factor) const {
    Value factors = lines.forEachSlice(factor);
    return lines.forEachElement(
        [&](Point &at) { return c(at) * lines.read(at, factors); });
  }

  Slices lines;
  Value x, mean, remainder, squares;
  double correction;
};

/// The steps of `train.vector_norm` and its backward op.
class VectorNorm {
public:
  VectorNorm(const Slices &lines, Value x, double order)
      : lines(lines), x(x), p(order), norm(buildNorm()) {
    if (std::isinf(p))
      ties = lines.sum(
          [&](Point &at) { return select(isExtreme(at), at.constant(1), 0); });
  }

  Value get() const { return norm; }

  // These are formulas for elements.
  Scalar read(Point &at) const { return lines.read(at, norm); }
  Scalar divisor(Point &at, double epsilon) const {
    return maximum(read(at), epsilon);
  }
  Scalar unit(Point &at, double epsilon) const {
    return at(x) / divisor(at, epsilon);
  }

  Scalar slope(Point &at) const {
    if (p == 0)
      return at.constant(0);
    Scalar element = at(x);
    if (p == 2)
      return select(read(at) == 0, 0, element / read(at));
    Scalar sign =
        select(element > 0, 1, select(element < 0, at.constant(-1), 0));
    if (p == 1)
      return sign;
    if (std::isinf(p))
      return select(isExtreme(at), sign / lines.read(at, ties), 0);
    return select((element == 0) | (read(at) == 0), 0,
                  sign * pow(abs(element) / read(at), p - 1));
  }

private:
  Scalar isExtreme(Point &at) const { return abs(at(x)) == read(at); }

  Value buildNorm() const {
    auto a = [&](Point &at) { return abs(at(x)); };
    if (p == 0)
      return lines.sum(
          [&](Point &at) { return select(at(x) != 0, at.constant(1), 0); });
    if (p == 1)
      return lines.sum(a);
    if (std::isinf(p))
      return lines.reduce(
          p > 0 ? ordered::Combiner::Max : ordered::Combiner::Min, a);
    Value total = lines.sum([&](Point &at) {
      Scalar element = at(x);
      return p == 2 ? element * element : pow(abs(element), p);
    });
    return lines.forEachSlice([&](Point &at) {
      return p == 2 ? sqrt(at(total)) : pow(at(total), 1 / p);
    });
  }

  const Slices &lines;
  Value x;
  double p;
  Value norm, ties;
};

/// The steps of `train.cosine_similarity`.
struct Cosine {
  template <typename Op>
  Cosine(TensorBuilder &builder, Op op)
      : shape(getCommonShape(builder, ValueRange{op.getLhs(), op.getRhs()})),
        lines(builder, getWorkingType(op->getResult(0)), shape,
              op.getDimension()),
        epsilon(op.getEpsilon().convertToDouble()), lhs(lines, op.getLhs(), 2),
        rhs(lines, op.getRhs(), 2), y(lines.sum([&](Point &at) {
          return lhs.unit(at, epsilon) * rhs.unit(at, epsilon);
        })) {}

  Shape shape;
  Slices lines;
  double epsilon;
  VectorNorm lhs, rhs;
  Value y;
};
} // namespace

static Value lowerVar(TensorBuilder &builder, VarOp op) {
  Spread spread(builder, op);
  return spread.lines.forEachSlice(
      [&](Point &at) { return spread.variance(at); });
}

static Value lowerVarBackward(TensorBuilder &builder, VarBackwardOp op) {
  Spread spread(builder, op);
  return spread.scale(
      [&](Point &at) { return (2 * at(op.getGradient())) / spread.d(at); });
}

static Value lowerStd(TensorBuilder &builder, StdOp op) {
  Spread spread(builder, op);
  return spread.lines.forEachSlice(
      [&](Point &at) { return sqrt(spread.variance(at)); });
}

static Value lowerStdBackward(TensorBuilder &builder, StdBackwardOp op) {
  Spread spread(builder, op);
  return spread.scale([&](Point &at) {
    Scalar y = sqrt(spread.variance(at));
    return select(y == 0, 0, (at(op.getGradient()) / y) / spread.d(at));
  });
}

template <typename Op>
static VectorNorm getNorm(const Slices &lines, Op op) {
  return {lines, op.getInput(), op.getOrder().convertToDouble()};
}

static Value lowerVectorNorm(TensorBuilder &builder, VectorNormOp op) {
  return getNorm(getLines(builder, op), op).get();
}

static Value lowerVectorNormBackward(TensorBuilder &builder,
                                     VectorNormBackwardOp op) {
  Slices lines = getLines(builder, op);
  VectorNorm norm = getNorm(lines, op);
  return lines.forEachElement([&](Point &at) {
    return lines.read(at, op.getGradient()) * norm.slope(at);
  });
}

static Value lowerNormalize(TensorBuilder &builder, NormalizeOp op) {
  Slices lines = getLines(builder, op);
  VectorNorm norm = getNorm(lines, op);
  return lines.forEachElement([&](Point &at) {
    return norm.unit(at, op.getEpsilon().convertToDouble());
  });
}

static Value lowerNormalizeBackward(TensorBuilder &builder,
                                    NormalizeBackwardOp op) {
  Slices lines = getLines(builder, op);
  VectorNorm norm = getNorm(lines, op);
  double epsilon = op.getEpsilon().convertToDouble();
  Value dy = op.getGradient();
  Value total =
      lines.sum([&](Point &at) { return at(dy) * norm.unit(at, epsilon); });
  return lines.forEachElement([&](Point &at) {
    Scalar t = select(norm.read(at) < epsilon, 0, lines.read(at, total));
    return (at(dy) - t * norm.slope(at)) / norm.divisor(at, epsilon);
  });
}

static Value lowerCosine(TensorBuilder &builder, CosineSimilarityOp op) {
  return Cosine(builder, op).y;
}

static Values lowerCosineBackward(TensorBuilder &builder,
                                  CosineSimilarityBackwardOp op) {
  Cosine cosine(builder, op);
  const Slices &lines = cosine.lines;
  auto differentiate = [&](Value operand, const VectorNorm &own,
                           const VectorNorm &other) {
    Value terms = lines.forEachElement([&](Point &at) {
      Scalar v = other.unit(at, cosine.epsilon);
      Scalar across = v - lines.read(at, cosine.y) * own.slope(at);
      return lines.read(at, op.getGradient()) *
             (across / own.divisor(at, cosine.epsilon));
    });
    Shape kept = builder.shapeOf(operand);
    int64_t missing = std::ssize(cosine.shape) - std::ssize(kept);
    Dimensions repeated;
    for (int64_t dimension : getDimensions(0, std::ssize(cosine.shape)))
      if (!cosine.shape[dimension].isSameAs(1) &&
          (dimension < missing || kept[dimension - missing].isSameAs(1)))
        repeated.push_back(dimension);
    return builder.reshape(
        builder.reduce(ordered::Combiner::Add, terms, repeated), kept);
  };
  return {differentiate(op.getLhs(), cosine.lhs, cosine.rhs),
          differentiate(op.getRhs(), cosine.rhs, cosine.lhs)};
}

void addStatisticLowerings(Lowerings &lowerings) {
  lowerings.add<VarOp>(lowerVar);
  lowerings.add<VarBackwardOp>(lowerVarBackward);
  lowerings.add<StdOp>(lowerStd);
  lowerings.add<StdBackwardOp>(lowerStdBackward);
  lowerings.add<VectorNormOp>(lowerVectorNorm);
  lowerings.add<VectorNormBackwardOp>(lowerVectorNormBackward);
  lowerings.add<NormalizeOp>(lowerNormalize);
  lowerings.add<NormalizeBackwardOp>(lowerNormalizeBackward);
  lowerings.add<CosineSimilarityOp>(lowerCosine);
  lowerings.add<CosineSimilarityBackwardOp>(lowerCosineBackward);
}

} // namespace halfulp::conversion
