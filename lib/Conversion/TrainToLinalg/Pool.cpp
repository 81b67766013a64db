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

/// Follows the description tap by tap. The indices come second, from the
/// greatest elements, so that they cost nothing where they are not used.
static Values findGreatestOfFew(TensorBuilder &builder,
                                const PoolWindows &windows, Value x,
                                Type working, Type indexType) {
  auto read = [&](const Neighbour &tap) {
    return builder.extract(x, tap.coordinates).to(working);
  };
  Value y = builder.generate(windows.output, working, [&](Point &at) {
    Scalar best = at.constant(-kInfinity);
    for (const Neighbour &tap : windows.listTaps(at)) {
      Scalar element = tap.choose(read(tap), -kInfinity);
      best = select((element > best) | (element != element), element, best);
    }
    return best.to(getElementTypeOrSelf(x));
  });
  Value indices = builder.generate(windows.output, working, [&](Point &at) {
    Scalar index = makeConstant(builder, indexType, -1);
    for (const Neighbour &tap : windows.listTaps(at)) {
      Scalar element = read(tap);
      Scalar wins = ((element == at(y)) & (index < 0)) | (element != element);
      index = select(tap.exists ? wins & *tap.exists : wins,
                     windows.getPosition(tap.coordinates).to(indexType), index);
    }
    return index;
  });
  return {y, indices};
}

/// Two reductions: of the elements, and of keys whose least is the winner's.
static Values findGreatestOfMany(TensorBuilder &builder,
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
  Value indices = builder.generate(windows.output, i64, [&](Point &at) {
    Scalar key = at(keys), isEmpty = key == makeConstant(builder, losing);
    return select(isEmpty, -1, maximum(key, -1 - key));
  });
  // The winner is read again, since `max` takes +0 over an earlier −0.
  Value y = builder.generate(windows.output, i64, [&](Point &at) {
    Scalar position = maximum(at(indices), 0).to(builder.getIndexType());
    Scalar winner = builder.extract(x, windows.getCoordinates(at, position));
    return select(at(indices) < 0, -kInfinity, winner);
  });
  return {y, indices};
}

template <typename Op>
static Values lowerMax(TensorBuilder &builder, Op op) {
  PoolWindows windows = describe(builder, op, op.getResult());
  Value x = op.getInput();
  Type working = train::getWorkingType(getElementTypeOrSelf(x));
  if (!windows.hasFewTaps())
    return findGreatestOfMany(builder, windows, x, working);
  return findGreatestOfFew(builder, windows, x, working,
                           getElementTypeOrSelf(op.getIndices()));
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
