#include "halfulp/Dialect/Train/Norm.h"

#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

// Each formula makes its cheap terms again from the operands, so that no
// full-sized intermediate has two users and has to be stored.

namespace {
/// The rows of a layer norm.
struct Rows {
  template <typename Op>
  Rows(TensorBuilder &builder, Op op)
      : builder(builder), working(getWorkingType(op->getResult(0))),
        input(builder.shapeOf(op.getInput())),
        statistics(ArrayRef(input).take_front(op.getAxis())),
        normalized(getDimensions(op.getAxis(), input.size())),
        length(builder.product(ArrayRef(input).drop_front(op.getAxis()))) {}

  /// `(Σ term) / n` for each row.
  Value average(Formula term) const {
    Value total = builder.sum(input, normalized, working, term);
    return builder.generate(statistics, working, [&](Point &at) {
      return at(total) / at.count(length);
    });
  }

  TensorBuilder &builder;
  Type working;
  Shape input;
  Shape statistics;
  Dimensions normalized;
  Extent length;
};
} // namespace

static Values lowerLayerNorm(TensorBuilder &builder, train::LayerNormOp op) {
  Rows rows(builder, op);
  Value mean = rows.average([&](Point &at) { return at(op.getInput()); });
  auto centered = [&](Point &at) {
    return at(op.getInput()) - at.leading(mean);
  };
  Value variance = rows.average([&](Point &at) {
    Scalar c = centered(at);
    return c * c;
  });
  Value rstd = builder.generate(rows.statistics, rows.working, [&](Point &at) {
    return 1 / sqrt(at(variance) + op.getEpsilon().convertToDouble());
  });
  Value result = builder.generate(rows.input, rows.working, [&](Point &at) {
    Scalar y = centered(at) * at.leading(rstd);
    if (op.getWeight())
      y = y * at(op.getWeight());
    return op.getBias() ? y + at(op.getBias()) : y;
  });
  return {result, mean, rstd};
}

static Values lowerLayerNormBackward(TensorBuilder &builder,
                                     train::LayerNormBackwardOp op) {
  Rows rows(builder, op);
  auto dy = [&](Point &at) { return at(op.getGradient()); };
  auto h = [&](Point &at) {
    return (at(op.getInput()) - at.leading(op.getMean())) *
           at.leading(op.getRstd());
  };
  auto g = [&](Point &at) {
    return op.getWeight() ? dy(at) * at(op.getWeight()) : dy(at);
  };
  Value meanOfG = rows.average(g);
  Value meanOfGh = rows.average([&](Point &at) { return g(at) * h(at); });
  Values gradients = {
      builder.generate(rows.input, rows.working, [&](Point &at) {
        return ((g(at) - at.leading(meanOfG)) - h(at) * at.leading(meanOfGh)) *
               at.leading(op.getRstd());
      })};

  auto addParameterGradient = [&](Value result, Formula term) {
    if (result)
      gradients.push_back(builder.sum(
          rows.input, getDimensions(0, op.getAxis()), rows.working, term));
  };
  addParameterGradient(op.getWeightGradient(),
                       [&](Point &at) { return dy(at) * h(at); });
  addParameterGradient(op.getBiasGradient(), dy);
  return gradients;
}

static Value lowerSoftmax(TensorBuilder &builder, train::SoftmaxOp op) {
  Shape shape = builder.shapeOf(op);
  Type working = getWorkingType(op);
  int64_t dimension = op.getDimension();
  Value greatest =
      builder.reduce(ordered::Combiner::Max,
                     builder.convert(op.getInput(), working), dimension);
  Value e = builder.generate(shape, working, [&](Point &at) {
    return exp(at(op.getInput()) - at.across(dimension, greatest));
  });
  Value total = builder.reduce(ordered::Combiner::Add, e, dimension);
  return builder.generate(shape, working, [&](Point &at) {
    return at(e) / at.across(dimension, total);
  });
}

static Value lowerSoftmaxBackward(TensorBuilder &builder,
                                  train::SoftmaxBackwardOp op) {
  Shape shape = builder.shapeOf(op);
  Type working = getWorkingType(op);
  int64_t dimension = op.getDimension();
  Value dy = op.getGradient(), y = op.getOutput();
  Value total = builder.sum(shape, dimension, working,
                            [&](Point &at) { return at(dy) * at(y); });
  return builder.generate(shape, working, [&](Point &at) {
    return at(y) * (at(dy) - at.across(dimension, total));
  });
}

void addNormLowerings(Lowerings &lowerings) {
  lowerings.add<train::LayerNormOp>(lowerLayerNorm);
  lowerings.add<train::LayerNormBackwardOp>(lowerLayerNormBackward);
  lowerings.add<train::SoftmaxOp>(lowerSoftmax);
  lowerings.add<train::SoftmaxBackwardOp>(lowerSoftmaxBackward);
}

} // namespace halfulp::conversion
