#include "halfulp/Dialect/Train/Pool.h"

#include "Lowerings.h"
#include "PoolWindows.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;

template <typename Op>
static size_t getPooledRank(Op op) {
  if constexpr (requires { op.getWindow(); })
    return op.getWindow().size();
  else if constexpr (requires { op.getRank(); })
    return op.getRank();
  else
    return op.getSizes().size();
}

/// `y` is the forward op's result, or its gradient.
template <typename Op>
static PoolWindows describe(TensorBuilder &builder, Op op, Value y) {
  Shape input = builder.shapeOf(op.getInput()), output = builder.shapeOf(y);
  size_t rank = getPooledRank(op), first = input.size() - rank;
  SmallVector<PoolAxis> axes;
  for (size_t axis : llvm::seq(rank)) {
    std::optional<PoolAxis::Fixed> fixed;
    if constexpr (requires { op.getWindow(); })
      fixed = {op.getWindow()[axis], op.getStrides()[axis], 1,
               op.getPadding()[axis], op.getCeilMode()};
    if constexpr (requires { op.getDilations(); })
      fixed->dilation = op.getDilations()[axis];
    axes.emplace_back(Size(builder, input[first + axis]),
                      Size(builder, output[first + axis]), fixed);
  }
  return {builder, input, output, axes};
}

/// Follows the description tap by tap.
static Value findWinnersOfFew(TensorBuilder &builder,
                              const PoolWindows &windows, Value x, Type working,
                              Type indexType) {
  return builder.generate(windows.output, working, [&](Point &at) {
    Scalar best = at.constant(-kInfinity);
    Scalar index = makeConstant(builder, indexType, -1);
    for (const Neighbour &tap : windows.listTaps(at)) {
      Scalar element = builder.extract(x, tap.coordinates).to(working);
      Scalar wins = (element > best) | (element != element) | (index < 0);
      wins = tap.exists ? wins & *tap.exists : wins;
      best = select(wins, element, best);
      index = select(wins, windows.getPosition(tap.coordinates).to(indexType),
                     index);
    }
    return index;
  });
}

/// Two reductions: of the elements, and of keys whose least is the winner's.
static Value findWinnersOfMany(TensorBuilder &builder,
                               const PoolWindows &windows, Value x,
                               Type working) {
  Type i64 = builder.getI64Type();
  auto read = [&](const Neighbour &tap) {
    return builder.extract(x, tap.coordinates).to(working);
  };
  Value greatest = windows.reduce(Combiner::Max, working,
                                  [&](Point &, auto, const Neighbour &tap) {
                                    return tap.choose(read(tap), -kInfinity);
                                  });

  TypedAttr losing = ordered::getIdentity(Combiner::Min, i64);
  Value keys = windows.reduce(
      Combiner::Min, working, [&](Point &at, auto, const Neighbour &tap) {
        Scalar element = read(tap), loses = makeConstant(builder, losing);
        Scalar position = windows.getPosition(tap.coordinates).to(i64);
        Scalar key = select(element == at.leading(greatest), position, loses);
        return tap.choose(select(element != element, -1 - position, key),
                          loses);
      });
  return builder.generate(windows.output, i64, [&](Point &at) {
    Scalar key = at(keys), isEmpty = key == makeConstant(builder, losing);
    return select(isEmpty, -1, maximum(key, -1 - key));
  });
}

template <typename Op>
static Values lowerMax(TensorBuilder &builder, Op op) {
  PoolWindows windows = describe(builder, op, op.getResult());
  Value x = op.getInput();
  Type working = train::getWorkingType(getElementTypeOrSelf(x));
  Type indexType = getElementTypeOrSelf(op.getIndices());
  Value indices =
      windows.hasFewTaps()
          ? findWinnersOfFew(builder, windows, x, working, indexType)
          : findWinnersOfMany(builder, windows, x, working);

  // A formula gives one value, and one more read is cheaper than a second
  // search.
  size_t first = windows.input.size() - getPooledRank(op);
  Value planes = builder.flatten(x, first, windows.input.size());
  Value y = builder.generate(windows.output, working, [&](Point &at) {
    Scalar index = at.exact(indices);
    SmallVector<Scalar> source = at.coordinates();
    source.truncate(first);
    source.push_back(maximum(index, 0).to(builder.getIndexType()));
    return select(index < 0, -kInfinity, builder.extract(planes, source));
  });
  return {y, indices};
}

template <typename Op>
static Value lowerMaxBackward(TensorBuilder &builder, Op op) {
  PoolWindows windows = describe(builder, op, op.getGradient());
  Type working = getWorkingType(op);
  return windows.gather(working, [&](Point &, ArrayRef<Scalar> coordinates,
                                     const Neighbour &window) {
    Scalar index = builder.extract(op.getIndices(), window.coordinates);
    Scalar won = index == windows.getPosition(coordinates).to(index.getType());
    Scalar dy = builder.extract(op.getGradient(), window.coordinates);
    return select(won, dy.to(working), 0);
  });
}

/// `totals / n`.
template <typename Op>
static Value divide(TensorBuilder &builder, Op op, const PoolWindows &windows,
                    Value totals) {
  auto getDivisor = [&](Point &at) {
    if constexpr (requires { op.getDivisor(); })
      return op.getDivisor() ? makeConstant(builder, op.getDivisorAttr())
                             : windows.countInside(at, op.getCountPadding());
    else
      return windows.countInside(at, /*padded=*/false);
  };
  Type working = getWorkingType(op);
  return builder.generate(windows.output, working, [&](Point &at) {
    return at(totals) / getDivisor(at).to(working);
  });
}

template <typename Op>
static Value lowerAverage(TensorBuilder &builder, Op op) {
  PoolWindows windows = describe(builder, op, op);
  return divide(builder, op, windows,
                windows.sum(op.getInput(), getWorkingType(op)));
}

template <typename Op>
static Value lowerAverageBackward(TensorBuilder &builder, Op op) {
  PoolWindows windows = describe(builder, op, op.getGradient());
  Value shares = divide(builder, op, windows, op.getGradient());
  // A broadcast fuses with its reader, where a lookup would not.
  if (windows.isGlobal())
    return builder.generate(windows.input, getWorkingType(op),
                            [&](Point &at) { return 0 + at(shares); });
  return windows.gather(getWorkingType(op),
                        [&](Point &, auto, const Neighbour &window) {
                          return builder.extract(shares, window.coordinates);
                        });
}

void addPoolLowerings(Lowerings &lowerings) {
  using namespace train;
  lowerings.add<MaxPoolOp>(lowerMax<MaxPoolOp>);
  lowerings.add<AdaptiveMaxPoolOp>(lowerMax<AdaptiveMaxPoolOp>);
  lowerings.add<MaxPoolBackwardOp>(lowerMaxBackward<MaxPoolBackwardOp>);
  lowerings.add<AdaptiveMaxPoolBackwardOp>(
      lowerMaxBackward<AdaptiveMaxPoolBackwardOp>);
  lowerings.add<AveragePoolOp>(lowerAverage<AveragePoolOp>);
  lowerings.add<AdaptiveAveragePoolOp>(lowerAverage<AdaptiveAveragePoolOp>);
  lowerings.add<AveragePoolBackwardOp>(
      lowerAverageBackward<AveragePoolBackwardOp>);
  lowerings.add<AdaptiveAveragePoolBackwardOp>(
      lowerAverageBackward<AdaptiveAveragePoolBackwardOp>);
}

} // namespace halfulp::conversion
