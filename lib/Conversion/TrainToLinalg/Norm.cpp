#include "halfulp/Dialect/Train/Norm.h"

#include "Lowerings.h"
#include "Slices.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::conversion {
namespace {
/// All that tells one norm from another.
struct Layout {
  /// The input's shape, as the norm sees it.
  Shape view;
  /// The dimensions of `view` that share statistics, and a parameter.
  Dimensions statistics, parameters;
  bool isFrozen = false;
};
} // namespace

template <typename Op>
static Layout getLayout(TensorBuilder &builder, Op op) {
  Shape input = builder.shapeOf(op.getInput());
  if constexpr (requires { op.getAxis(); }) {
    auto axis = static_cast<int64_t>(op.getAxis());
    Shape view(ArrayRef(input).take_front(axis));
    view.push_back(builder.product(ArrayRef(input).drop_front(axis)));
    return {view, {axis}, getDimensions(0, axis)};
  } else {
    Extent positions = builder.product(ArrayRef(input).drop_front(2));
    if constexpr (requires { op.getGroups(); }) {
      auto groups = static_cast<int64_t>(op.getGroups());
      Extent members = builder.countBlocks(input[1], groups);
      return {{input[0], groups, members, positions}, {2, 3}, {0, 3}};
    } else {
      Shape view = {input[0], input[1], positions};
      if (!isa<BatchNormOp, BatchNormBackwardOp>(*op) && !op.getFrozen())
        return {view, {2}, {0, 2}};
      // With one position, vectors should run along the channels.
      if (positions.isSameAs(1))
        return {{input[0], input[1]}, {0}, {0}, op.getFrozen()};
      return {view, {0, 2}, {0, 2}, op.getFrozen()};
    }
  }
}

namespace {
/// What a norm and its backward op have in common.
struct Norm {
  template <typename Op>
  Norm(TensorBuilder &builder, Op op)
      : layout(getLayout(builder, op)),
        working(getWorkingType(op->getResult(0))),
        statistics(builder, working, layout.view, layout.statistics),
        parameters(builder, working, layout.view, layout.parameters),
        x(builder.reshape(op.getInput(), layout.view)),
        weight(viewParameter(builder, op.getWeight())) {}

  Value viewParameter(TensorBuilder &builder, Value parameter) const {
    return parameter
               ? builder.reshape(parameter, parameters.getStatisticShape())
               : Value();
  }

  /// `x − mean`, or `x` if there is no mean.
  Scalar center(Point &at, Value mean) const {
    return mean ? at(x) - statistics.read(at, mean) : at(x);
  }
  Scalar weigh(Point &at, Scalar value) const {
    return weight ? value * parameters.read(at, weight) : value;
  }

  Layout layout;
  Type working;
  Slices statistics, parameters;
  Value x, weight;
};
} // namespace

/// The running statistics' next values. `squares` is `Σ c · c`.
template <typename Op>
static Values update(TensorBuilder &builder, Op op, const Norm &norm,
                     Value mean, Value squares) {
  Value variance = norm.statistics.forEachSlice(
      [&](Point &at) { return at(squares) / (norm.statistics.count(at) - 1); });
  auto move = [&](Value running, Value target) {
    if (isa<InstanceNormOp>(*op))
      target = Slices(builder, norm.working, builder.shapeOf(target), 0)
                   .average([&](Point &at) { return at(target); });
    return norm.parameters.forEachSlice([&](Point &at) {
      Scalar m = at(op.getMomentum());
      Scalar kept = (1 - m) * at(running);
      Scalar next = kept + m * at(target);
      return select(norm.parameters.count(at) == 0, at(running), next);
    });
  };
  return {move(op.getRunningMean(), mean),
          move(op.getRunningVariance(), variance)};
}

/// The mean if `centers`, and `Σ c · c`. Both pass over one view of the input,
/// with a row for each statistic, so that they can share a kernel.
static std::pair<Value, Value> measure(TensorBuilder &builder, const Norm &norm,
                                       bool centers) {
  Value x = norm.x;
  Dimensions reduced = norm.layout.statistics;
  if (reduced.size() > 1) {
    Dimensions order = norm.statistics.getKeptDimensions();
    int64_t columns = std::ssize(order);
    order.append(reduced);
    x = builder.flatten(builder.transpose(x, order), columns, order.size());
    reduced = {columns};
  }
  Slices rows(builder, norm.working, builder.shapeOf(x), reduced);
  Value mean =
      centers ? rows.average([&](Point &at) { return at(x); }) : Value();
  return {mean, rows.sum([&](Point &at) {
            Scalar c = mean ? at(x) - rows.read(at, mean) : at(x);
            return c * c;
          })};
}

template <typename Op>
static Values lowerNorm(TensorBuilder &builder, Op op) {
  Norm norm(builder, op);
  const Slices &statistics = norm.statistics;
  Value mean, squares, variance;
  Values updated;
  if (!norm.layout.isFrozen) {
    std::tie(mean, squares) = measure(builder, norm, op.getMean() != nullptr);
    variance = statistics.divideByCount(squares);
  }
  if constexpr (requires { op.getRunningMean(); }) {
    if (op.getMomentum())
      updated = update(builder, op, norm, mean, squares);
    if (op.getFrozen()) {
      mean = op.getRunningMean();
      variance = op.getRunningVariance();
    }
  }

  Value rstd = statistics.forEachSlice([&](Point &at) {
    return 1 / sqrt(at(variance) + op.getEpsilon().convertToDouble());
  });
  Value bias = norm.viewParameter(builder, op.getBias());
  Value y = statistics.forEachElement([&](Point &at) {
    Scalar c = norm.center(at, mean);
    Scalar scaled = norm.weigh(at, c * statistics.read(at, rstd));
    return bias ? scaled + norm.parameters.read(at, bias) : scaled;
  });
  Values results = {builder.reshape(y, builder.shapeOf(op.getInput()))};
  if (mean)
    results.push_back(mean);
  results.push_back(rstd);
  results.append(updated);
  return results;
}

template <typename Op>
static Values lowerNormBackward(TensorBuilder &builder, Op op) {
  Norm norm(builder, op);
  const Slices &statistics = norm.statistics;
  Value gradient = builder.reshape(op.getGradient(), norm.layout.view);
  auto dy = [&](Point &at) { return at(gradient); };
  auto scale = [&](Point &at, Scalar value) {
    return value * statistics.read(at, op.getRstd());
  };
  auto h = [&](Point &at) { return scale(at, norm.center(at, op.getMean())); };

  // Batch norm's weight is outside its sums, so they are the parameters' too.
  bool sharesSums = isa<BatchNormBackwardOp>(*op) && !norm.layout.isFrozen;
  auto g = [&](Point &at) {
    return sharesSums ? dy(at) : norm.weigh(at, dy(at));
  };
  Value sumOfG, sumOfGh, meanOfG, meanOfGh;
  if (!norm.layout.isFrozen) {
    if (op.getMean()) {
      sumOfG = statistics.sum(g);
      meanOfG = statistics.divideByCount(sumOfG);
    }
    sumOfGh = statistics.sum([&](Point &at) { return g(at) * h(at); });
    meanOfGh = statistics.divideByCount(sumOfGh);
  }
  Value dx = statistics.forEachElement([&](Point &at) {
    Scalar rest = g(at);
    if (meanOfG)
      rest = rest - statistics.read(at, meanOfG);
    if (meanOfGh)
      rest = rest - h(at) * statistics.read(at, meanOfGh);
    return sharesSums ? norm.weigh(at, scale(at, rest)) : scale(at, rest);
  });

  Values gradients = {builder.reshape(dx, builder.shapeOf(op.getInput()))};
  auto addParameterGradient = [&](Value parameter, Value shared, Formula term) {
    if (parameter)
      gradients.push_back(
          builder.reshape(sharesSums ? shared : norm.parameters.sum(term),
                          builder.shapeOf(parameter)));
  };
  addParameterGradient(op.getWeight(), sumOfGh,
                       [&](Point &at) { return dy(at) * h(at); });
  addParameterGradient(op.getBias(), sumOfG, dy);
  return gradients;
}

template <typename Forward, typename Backward>
static void addNorm(Lowerings &lowerings) {
  lowerings.add<Forward>(lowerNorm<Forward>);
  lowerings.add<Backward>(lowerNormBackward<Backward>);
}

void addNormLowerings(Lowerings &lowerings) {
  addNorm<BatchNormOp, BatchNormBackwardOp>(lowerings);
  addNorm<GroupNormOp, GroupNormBackwardOp>(lowerings);
  addNorm<InstanceNormOp, InstanceNormBackwardOp>(lowerings);
  addNorm<LayerNormOp, LayerNormBackwardOp>(lowerings);
  addNorm<RmsNormOp, RmsNormBackwardOp>(lowerings);
}

} // namespace halfulp::conversion
