#include "halfulp/Dialect/Train/Sort.h"

#include "Lines.h"
#include "Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;

static Type getComparedType(TensorBuilder &builder, Operation *op) {
  Type floating = getCommonFloatType(op);
  return floating ? train::getWorkingType(floating) : builder.getI64Type();
}

/// An i32 or an i64 that is ordered as `train.argsort` orders `x`.
static Scalar getKey(TensorBuilder &builder, Scalar x) {
  unsigned width = std::max(x.getType().getIntOrFloatBitWidth(), 32U);
  Type key = builder.getIntegerType(width);
  if (!x.isFloating())
    return x.to(key);

  Scalar wide = x.to(train::getWorkingType(x.getType()));
  Scalar bits(builder, arith::BitcastOp::create(builder, key, wide.getValue()));
  Scalar largest = makeConstant(
      builder, builder.getIntegerAttr(key, APInt::getSignedMaxValue(width)));
  Scalar isNumber = wide == wide;
  Scalar magnitude = select(isNumber, bits & largest, largest);
  // Without the zeros that widening appended, a radix sort has fewer passes.
  if (unsigned zeros = cast<FloatType>(wide.getType()).getFPMantissaWidth() -
                       cast<FloatType>(x.getType()).getFPMantissaWidth())
    magnitude = magnitude.apply<arith::ShRUIOp>(magnitude.like(zeros));
  return select(isNumber & (bits < 0), -magnitude, magnitude);
}

static Value lowerArgsort(TensorBuilder &builder, train::ArgsortOp op) {
  Shape shape = builder.shapeOf(op);
  Value keys = builder.generate(shape, Type(), [&](Point &at) {
    Scalar key = getKey(builder, at.exact(op.getInput()));
    return op.getDescending() ? key ^ -1 : key;
  });
  keys = toRows(builder, keys, op.getDimension());
  Shape rows = builder.shapeOf(keys);
  Value init = builder.empty(rows, builder.getI64Type());
  Value order = ordered::SortOp::create(builder, init.getType(), keys, init);
  return fromRows(builder, builder.withShape(order, rows), shape,
                  op.getDimension());
}

/// A generic holds no loop, so the steps are written out. Those after the last
/// that a search needs change nothing.
static Value lowerSearchSorted(TensorBuilder &builder,
                               train::SearchSortedOp op) {
  Shape sorted = builder.shapeOf(op.getSorted());
  Extent length = sorted.back();
  int64_t steps = length.isConstant()
                      ? llvm::bit_width<uint64_t>(length.getConstant())
                      : train::SearchSortedOp::kMaxSteps;
  Type compared = getComparedType(builder, op);
  return builder.generate(builder.shapeOf(op), compared, [&](Point &at) {
    Scalar value = at(op.getValues());
    Scalar low = builder.size(0), high = builder.size(length);
    Scalar last = high - 1;
    SmallVector<Scalar> row = at.coordinates();
    row.truncate(sorted.size() - 1);
    for (int64_t step = 0; step < steps; ++step) {
      Scalar middle = (low + high).apply<arith::ShRUIOp>(low.like(1));
      SmallVector<Scalar> source = row;
      source.push_back(minimum(middle, last));
      Scalar element = builder.extract(op.getSorted(), source).to(compared);
      Scalar isBeyond = op.getRight() ? element > value : element >= value;
      Scalar stays = isBeyond | (low == high);
      low = select(stays, low, middle + 1);
      high = select(stays, middle, high);
    }
    return low.to(builder.getI64Type());
  });
}

/// The last position so far at which an element was the extreme, or NaN.
template <typename Op, Combiner Kind>
static Value lowerRunningPosition(TensorBuilder &builder, Op op) {
  Type compared = getComparedType(builder, op);
  int64_t dimension = op.getDimension();
  Value x = op.getInput();
  Value extreme = scan(builder, Kind, builder.convert(x, compared), dimension);
  Value marks = builder.generate(builder.shapeOf(op), compared, [&](Point &at) {
    Scalar element = at(x);
    Scalar isExtreme = element == at(extreme);
    Scalar isNan = element != element;
    return select(isExtreme | isNan,
                  at.coordinate(dimension).to(builder.getI64Type()), 0);
  });
  return scan(builder, Combiner::Max, marks, dimension);
}

void addSortLowerings(Lowerings &lowerings) {
  using namespace train;
  lowerings.add<ArgsortOp>(lowerArgsort);
  lowerings.add<SearchSortedOp>(lowerSearchSorted);
  lowerings.add<CumArgmaxOp>(lowerRunningPosition<CumArgmaxOp, Combiner::Max>);
  lowerings.add<CumArgminOp>(lowerRunningPosition<CumArgminOp, Combiner::Min>);
}

} // namespace halfulp::conversion
