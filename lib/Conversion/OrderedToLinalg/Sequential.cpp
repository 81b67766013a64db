#include "Decompositions.h"
#include "halfulp/Support/Target.h"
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
  Value zero = makeConstant(builder, element, 0).getValue();

  auto scanLine = [&](const Coordinates &line, ValueRange tensor) {
    auto addTerm = [&](Coordinates counter, ValueRange running) {
      Scalar count = counter.front();
      Scalar carry(builder, running[1]), partial(builder, running[2]);
      Coordinates here = line;
      here.insert(here.begin() + dimension,
                  op.getReverse() ? builder.size(shape[dimension]) - 1 - count
                                  : count);

      Scalar startsBlock = count % builder.size(kScanBlock) == 0;
      carry = select(startsBlock, carry + partial, carry);
      partial = select(startsBlock, 0, partial) +
                builder.extract(op.getInput(), here);
      return Values{insert(builder, carry + partial, running[0], here),
                    carry.getValue(), partial.getValue()};
    };
    return Values{buildNest(builder, shape[dimension],
                            {tensor.front(), zero, zero}, addTerm)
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

Values decompose(TensorBuilder &builder, ordered::SortOp op) {
  Shape shape = builder.shapeOf(op.getKeys());
  Type i64 = builder.getI64Type();
  Value ranks =
      builder.sum({shape[0], shape[1], shape[1]}, 2, i64, [&](Point &at) {
        Scalar own = at.exact(op.getKeys(), {0, 1}),
               other = at.exact(op.getKeys(), {0, 2});
        return ((other < own) |
                ((other == own) & (at.coordinate(2) < at.coordinate(1))))
            .to(i64);
      });
  return buildNest(
      builder, shape, builder.empty(shape, i64),
      [&](Coordinates here, ValueRange order) {
        Scalar rank = builder.extract(ranks, here).to(builder.getIndexType());
        return Values{
            insert(builder, here[1].to(i64), order.front(), {here[0], rank})};
      });
}

} // namespace halfulp::conversion
