#include "halfulp/Dialect/Train/Softmax.h"

#include "Lowerings.h"
#include "Slices.h"

using namespace mlir;

namespace halfulp::conversion {

template <typename Op>
static Slices getLines(TensorBuilder &builder, Op op,
                       ArrayRef<int64_t> dimensions) {
  return {builder, getWorkingType(op.getResult()),
          builder.shapeOf(op.getInput()), dimensions};
}

static Value getGreatest(const Slices &lines, Value x) {
  return lines.reduce(ordered::Combiner::Max, [&](Point &at) { return at(x); });
}

/// The formula `exp(x − maximum)`.
static auto exponentiate(const Slices &lines, Value x, Value maximum) {
  return [&lines, x, maximum](Point &at) {
    return exp(at(x) - lines.read(at, maximum));
  };
}

static Value lowerSoftmax(TensorBuilder &builder, train::SoftmaxOp op) {
  Slices lines = getLines(builder, op, op.getDimension());
  Value x = op.getInput();
  Value e = lines.forEachElement(exponentiate(lines, x, getGreatest(lines, x)));
  Value total = builder.reduce(ordered::Combiner::Add, e, op.getDimension());
  return lines.forEachElement(
      [&](Point &at) { return at(e) / lines.read(at, total); });
}

static Value lowerSoftmaxBackward(TensorBuilder &builder,
                                  train::SoftmaxBackwardOp op) {
  Slices lines = getLines(builder, op, op.getDimension());
  Value dy = op.getGradient(), y = op.getOutput();
  Value total = lines.sum([&](Point &at) { return at(dy) * at(y); });
  return lines.forEachElement(
      [&](Point &at) { return at(y) * (at(dy) - lines.read(at, total)); });
}

static Values lowerLogSoftmax(TensorBuilder &builder, train::LogSoftmaxOp op) {
  Slices lines = getLines(builder, op, op.getDimension());
  Value x = op.getInput(), greatest = getGreatest(lines, x);
  Value total = lines.sum(exponentiate(lines, x, greatest));
  Value logarithm =
      lines.forEachSlice([&](Point &at) { return log(at(total)); });
  Value y = lines.forEachElement([&](Point &at) {
    return (at(x) - lines.read(at, greatest)) - lines.read(at, logarithm);
  });
  return {y, greatest, total};
}

static Value lowerLogSoftmaxBackward(TensorBuilder &builder,
                                     train::LogSoftmaxBackwardOp op) {
  Slices lines = getLines(builder, op, op.getDimension());
  Value dy = op.getGradient();
  Value incoming = lines.sum([&](Point &at) { return at(dy); });
  Value share = lines.forEachSlice(
      [&](Point &at) { return at(incoming) / at(op.getTotal()); });
  auto e = exponentiate(lines, op.getInput(), op.getMaximum());
  return lines.forEachElement(
      [&](Point &at) { return at(dy) - e(at) * lines.read(at, share); });
}

/// The `m` of `train.logsumexp`.
static Value getFiniteMaximum(const Slices &lines, Value x) {
  Value greatest = getGreatest(lines, x);
  double largest = getElementTypeOrSelf(greatest).isF64()
                       ? std::numeric_limits<double>::max()
                       : std::numeric_limits<float>::max();
  return lines.forEachSlice([&](Point &at) {
    return minimum(maximum(at(greatest), -largest), largest);
  });
}

static Value lowerLogSumExp(TensorBuilder &builder, train::LogSumExpOp op) {
  Slices lines = getLines(builder, op, op.getDimensions());
  Value x = op.getInput(), m = getFiniteMaximum(lines, x);
  Value total = lines.sum(exponentiate(lines, x, m));
  return lines.forEachSlice([&](Point &at) { return log(at(total)) + at(m); });
}

static Value lowerLogSumExpBackward(TensorBuilder &builder,
                                    train::LogSumExpBackwardOp op) {
  Slices lines = getLines(builder, op, op.getDimensions());
  Value x = op.getInput();
  auto e = exponentiate(lines, x, getFiniteMaximum(lines, x));
  Value total = lines.sum(e);
  Value share = lines.forEachSlice(
      [&](Point &at) { return at(op.getGradient()) / at(total); });
  return lines.forEachElement(
      [&](Point &at) { return e(at) * lines.read(at, share); });
}

void addSoftmaxLowerings(Lowerings &lowerings) {
  lowerings.add<train::SoftmaxOp>(lowerSoftmax);
  lowerings.add<train::SoftmaxBackwardOp>(lowerSoftmaxBackward);
  lowerings.add<train::LogSoftmaxOp>(lowerLogSoftmax);
  lowerings.add<train::LogSoftmaxBackwardOp>(lowerLogSoftmaxBackward);
  lowerings.add<train::LogSumExpOp>(lowerLogSumExp);
  lowerings.add<train::LogSumExpBackwardOp>(lowerLogSumExpBackward);
}

} // namespace halfulp::conversion
