#include "halfulp/Dialect/Train/Loss.h"

#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;
using train::LossReduction;

/// The target of the point's row, as an i64.
template <typename Op>
static Scalar getTarget(TensorBuilder &builder, Op op, Point &at) {
  return at.exactLeading(op.getTarget()).to(builder.getI64Type());
}

template <typename Op>
static Scalar isIgnored(TensorBuilder &builder, Op op, Point &at) {
  return getTarget(builder, op, at) ==
         makeConstant(builder, op.getIgnoreIndexAttr());
}

template <typename Op>
static Scalar getCheckedTarget(TensorBuilder &builder, Op op, Point &at) {
  Scalar ignored = isIgnored(builder, op, at);
  return checkIndex(builder, getTarget(builder, op, at),
                    builder.shapeOf(op.getLogits()).back(), ignored);
}

/// `value`, over the count of rows that are not ignored if `op` takes a mean.
template <typename Op>
static Value divideForMean(TensorBuilder &builder, Op op, Value value) {
  if (op.getReduction() != LossReduction::Mean)
    return value;
  Value n = builder.sum(
      builder.shapeOf(op.getTarget()), 0, builder.getI64Type(), [&](Point &at) {
        return select(isIgnored(builder, op, at), 0, at.constant(1));
      });
  return builder.generate({}, getWorkingType(op.getResult()),
                          [&](Point &at) { return at(value) / at(n); });
}

static Values lowerCrossEntropy(TensorBuilder &builder,
                                train::CrossEntropyOp op) {
  constexpr int64_t kClasses = 1;
  Value x = op.getLogits();
  Shape shape = builder.shapeOf(x);
  Type working = getWorkingType(op.getResult());

  Value greatest =
      builder.reduce(Combiner::Max, builder.convert(x, working), kClasses);
  Value total = builder.sum(shape, kClasses, working, [&](Point &at) {
    return exp(at(x) - at.leading(greatest));
  });
  Value loss = builder.generate(shape.front(), working, [&](Point &at) {
    Scalar target =
        getCheckedTarget(builder, op, at).to(builder.getIndexType());
    Scalar logit = builder.extract(x, {at.coordinate(0), target}).to(working);
    return select(isIgnored(builder, op, at), 0,
                  log(at(total)) - (logit - at(greatest)));
  });
  if (op.getReduction() != LossReduction::None)
    loss = divideForMean(builder, op, builder.reduce(Combiner::Add, loss, 0));
  return {loss, greatest, total};
}

static Value lowerCrossEntropyBackward(TensorBuilder &builder,
                                       train::CrossEntropyBackwardOp op) {
  Shape shape = builder.shapeOf(op);
  Type i64 = builder.getI64Type();
  Value g = divideForMean(builder, op, op.getGradient());
  Value targets = builder.generate(shape.front(), i64, [&](Point &at) {
    return getCheckedTarget(builder, op, at);
  });
  return builder.generate(shape, getWorkingType(op), [&](Point &at) {
    Scalar p = exp(at(op.getLogits()) - at.leading(op.getMaximum())) /
               at.leading(op.getTotal());
    Scalar h = select(at.coordinate(1).to(i64) == at.exactLeading(targets),
                      at.constant(1), 0);
    return select(isIgnored(builder, op, at), 0, (p - h) * at.leading(g));
  });
}

void addLossLowerings(Lowerings &lowerings) {
  lowerings.add<train::CrossEntropyOp>(lowerCrossEntropy);
  lowerings.add<train::CrossEntropyBackwardOp>(lowerCrossEntropyBackward);
}

} // namespace halfulp::conversion
