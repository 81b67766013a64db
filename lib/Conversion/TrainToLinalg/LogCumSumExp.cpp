// The terms of logcumsumexp's sums change their scale from one result to the
// next, so those sums are no `ordered.scan`. They are reductions within blocks,
// and the same again over the blocks' totals.

#include "Lines.h"
#include "Lowerings.h"
#include "halfulp/Dialect/Train/Softmax.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

static Scalar decay(Scalar from, Scalar to) {
  Scalar factor = exp(from - to);
  return select(from == to, 1, factor);
}

static Scalar readInRow(TensorBuilder &builder, Point &at, Value matrix,
                        Scalar column) {
  return builder.extract(matrix, {at.coordinate(0), column});
}

/// The `D(w, m)` of the op's description, along the rows of two matrices.
static Value scanDecaying(TensorBuilder &builder, Value w, Value m,
                          int levels = train::LogCumSumExpOp::kLevels) {
  Shape shape = builder.shapeOf(w);
  Type working = getElementTypeOrSelf(w);
  Extent length = shape[1];
  bool isOneBlock =
      !levels || (length.isConstant() && length.getConstant() <= kScanBlock);
  Extent block = isOneBlock ? length : kScanBlock;
  Value sums =
      builder.sum({shape[0], length, block}, 2, working, [&](Point &at) {
        Scalar i = at.coordinate(1), j = at.coordinate(2);
        if (!isOneBlock)
          j = j + (i & -kScanBlock);
        Scalar source = minimum(j, i);
        Scalar from = readInRow(builder, at, m, source);
        Scalar factor = decay(from, at.leading(m));
        Scalar term = readInRow(builder, at, w, source) * factor;
        return select(j <= i, term, 0);
      });
  if (isOneBlock)
    return sums;

  auto takeLasts = [&](Value matrix) {
    Shape blocks = {shape[0], builder.countBlocks(length, kScanBlock)};
    return builder.generate(blocks, working, [&](Point &at) {
      Scalar end = (at.coordinate(1) + 1) * kScanBlock;
      return readInRow(builder, at, matrix,
                       minimum(end, builder.size(length)) - 1);
    });
  };
  Value lasts = takeLasts(m);
  Value carries = scanDecaying(builder, takeLasts(sums), lasts, levels - 1);
  return builder.generate(shape, working, [&](Point &at) {
    Scalar own = at.coordinate(1) / kScanBlock, before = maximum(own - 1, 0);
    Scalar from = readInRow(builder, at, lasts, before);
    Scalar factor = decay(from, at(m));
    Scalar carry = readInRow(builder, at, carries, before) * factor;
    Scalar term = select(own > 0, carry, 0);
    return at(sums) + term;
  });
}

namespace {
/// The values that the description names, with a row for each line.
struct Steps {
  template <typename Op>
  Steps(TensorBuilder &builder, Op op) : working(getWorkingType(op)) {
    Value x = toRows(builder, builder.convert(op.getInput(), working),
                     op.getDimension());
    shape = builder.shapeOf(x);
    m = scan(builder, ordered::Combiner::Max, x, /*dimension=*/1);
    e = builder.generate(shape, working, [&](Point &at) {
      Scalar term = at(x);
      return decay(term, at(m));
    });
    s = scanDecaying(builder, e, m);
  }

  Type working;
  Shape shape;
  Value m, e, s;
};
} // namespace

static Value lowerForward(TensorBuilder &builder, train::LogCumSumExpOp op) {
  Steps steps(builder, op);
  Value y = builder.generate(steps.shape, steps.working, [&](Point &at) {
    return log(at(steps.s)) + at(steps.m);
  });
  return fromRows(builder, y, builder.shapeOf(op), op.getDimension());
}

static Value lowerBackward(TensorBuilder &builder,
                           train::LogCumSumExpBackwardOp op) {
  Steps steps(builder, op);
  auto generate = [&](Formula formula) {
    return builder.generate(steps.shape, steps.working, formula);
  };
  auto mirrored = [&](Point &at, Value matrix) {
    Scalar last = builder.size(steps.shape[1]) - 1;
    return readInRow(builder, at, matrix, last - at.coordinate(1))
        .to(steps.working);
  };
  Value dy = toRows(builder, op.getGradient(), op.getDimension());
  Value shares = generate(
      [&](Point &at) { return mirrored(at, dy) / mirrored(at, steps.s); });
  Value negated = generate([&](Point &at) { return -mirrored(at, steps.m); });
  Value sums = scanDecaying(builder, shares, negated);
  Value dx =
      generate([&](Point &at) { return at(steps.e) * mirrored(at, sums); });
  return fromRows(builder, dx, builder.shapeOf(op), op.getDimension());
}

void addLogCumSumExpLowerings(Lowerings &lowerings) {
  lowerings.add<train::LogCumSumExpOp>(lowerForward);
  lowerings.add<train::LogCumSumExpBackwardOp>(lowerBackward);
}

} // namespace halfulp::conversion
