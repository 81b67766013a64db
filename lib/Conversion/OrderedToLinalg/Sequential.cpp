#include "Decompositions.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {

// A result of these ops depends on those before it, so they are loop nests that
// carry the whole tensor. A generic would do quadratic work.

/// A loop for each dimension of `shape`, in which `next` updates `carried`.
static Values buildNest(TensorBuilder &builder, ArrayRef<Extent> shape,
                        ValueRange carried,
                        function_ref<Values(Coordinates, ValueRange)> next) {
  Values zeros(shape.size(), builder.size(0).getValue());
  Values ones(shape.size(), builder.size(1).getValue());
  Values ends = llvm::map_to_vector(
      shape, [&](Extent extent) { return builder.size(extent).getValue(); });
  auto buildBody = [&](OpBuilder &body, Location, ValueRange counters,
                       ValueRange running) {
    OpBuilder::InsertionGuard guard(builder);
    builder.restoreInsertionPoint(body.saveInsertionPoint());
    Coordinates here;
    for (Value counter : counters)
      here.emplace_back(builder, counter);
    return next(here, running);
  };
  return scf::buildLoopNest(builder, builder.getLoc(), zeros, ends, ones,
                            carried, buildBody)
      .results;
}

static Value insert(TensorBuilder &builder, Scalar element, Value tensor,
                    ArrayRef<Scalar> coordinates) {
  return tensor::InsertOp::create(builder, element.getValue(), tensor,
                                  getValues(coordinates));
}

Values decompose(TensorBuilder &builder, ordered::ScanOp op) {
  Shape shape = builder.shapeOf(op.getInput());
  int64_t dimension = op.getDimension();
  Type element = getElementTypeOrSelf(op.getInput());
  ordered::Combiner combiner = op.getCombiner();
  Scalar identity =
      makeConstant(builder, ordered::getIdentity(combiner, element));

  auto scanLine = [&](const Coordinates &line, ValueRange tensor) {
    auto addTerm = [&](Coordinates counter, ValueRange running) {
      Scalar count = counter.front();
      Scalar carry(builder, running[1]), partial(builder, running[2]);
      Coordinates here = line;
      here.insert(here.begin() + dimension,
                  op.getReverse() ? builder.size(shape[dimension]) - 1 - count
                                  : count);

      Scalar startsBlock = count % builder.size(kScanBlock) == 0;
      carry = select(startsBlock, combine(combiner, carry, partial), carry);
      partial = select(startsBlock, identity, partial);
      partial =
          combine(combiner, partial, builder.extract(op.getInput(), here));
      return Values{
          insert(builder, combine(combiner, carry, partial), running[0], here),
          carry.getValue(), partial.getValue()};
    };
    return Values{
        buildNest(builder, shape[dimension],
                  {tensor.front(), identity.getValue(), identity.getValue()},
                  addTerm)
            .front()};
  };
  return buildNest(builder, dropDimensions(shape, dimension),
                   builder.empty(shape, element), scanLine);
}

Values decompose(TensorBuilder &builder, ordered::ScatterOp op) {
  Shape shape = builder.shapeOf(op.getInit());
  auto addRow = [&](const Coordinates &source, ValueRange sums) {
    Scalar row =
        builder.extract(op.getIndices(), source).to(builder.getIndexType());
    Scalar inRange = (row >= 0) & (row < builder.size(shape[0]));
    Extent columns(select(inRange, builder.size(shape[1]), 0).getValue());
    return buildNest(
        builder, columns, sums, [&](Coordinates column, ValueRange running) {
          Coordinates destination = {row, column.front()};
          Scalar total = combine(
              op.getCombiner(), builder.extract(running.front(), destination),
              builder.extract(op.getUpdates(),
                              {source.front(), column.front()}));
          return Values{insert(builder, total, running.front(), destination)};
        });
  };
  Value start =
      op.getStart()
          ? builder.withShape(op.getStart(), shape)
          : builder.fill(shape,
                         ordered::getIdentity(op.getCombiner(),
                                              op.getType().getElementType()));
  return buildNest(builder, builder.shapeOf(op.getIndices()), start, addRow);
}

/// A merge sort. In each round, every key finds by a binary search how many of
/// the neighbouring run go before it.
Values decompose(TensorBuilder &builder, ordered::SortOp op) {
  Shape shape = builder.shapeOf(op.getKeys());
  Type i64 = builder.getI64Type(), index = builder.getIndexType();
  Scalar length = builder.size(shape[1]);
  Scalar zeros =
      maximum(length - 1, 0).to(i64).apply<math::CountLeadingZerosOp>();
  Extent rounds((64 - zeros).to(index).getValue());

  auto merge = [&](Coordinates round, ValueRange before) {
    Scalar run = builder.size(1).apply<arith::ShLIOp>(round.front());
    auto place = [&](Coordinates here, ValueRange after) {
      auto getKey = [&](Scalar rank) {
        Scalar position = builder.extract(before.front(), {here[0], rank});
        return builder.extract(op.getKeys(), {here[0], position.to(index)});
      };
      Scalar key = getKey(here[1]), own = here[1] - here[1] % run;
      Scalar begin = minimum(own ^ run, length);
      Scalar end = minimum(begin + run, length);
      auto narrow = [&](Scalar step, Scalar found) {
        Scalar next = minimum(found + run.apply<arith::ShRUIOp>(step), end);
        Scalar other = getKey(next - 1);
        // Equal keys of the earlier run go first.
        return select(select(begin < own, other <= key, other < key), next,
                      found);
      };
      Scalar found = accumulate(builder, {builder.size(0), round.front() + 1},
                                begin, narrow);
      Scalar rank = here[1] - (own & run) + (found - begin);
      return Values{insert(builder, builder.extract(before.front(), here),
                           after.front(), {here[0], rank})};
    };
    // A loop can be bufferized only if it gives back the tensor that it took.
    Values merged = buildNest(builder, shape, builder.empty(shape, i64), place);
    return Values(linalg::CopyOp::create(builder, merged, before).getResults());
  };
  Value order = builder.generate(
      shape, i64, [&](Point &at) { return at.coordinate(1).to(i64); });
  return buildNest(builder, rounds, order, merge);
}

} // namespace halfulp::conversion
