#include "halfulp/Dialect/Train/Embedding.h"

#include "../Lookup.h"
#include "Lines.h"
#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;
using train::BagMode;

/// A destination that a scatter skips.
static constexpr int kNowhere = -1;

/// `formula` of each of the op's indices, checked.
template <typename Op>
static Value mapRows(TensorBuilder &builder, Op op,
                     function_ref<Scalar(Scalar)> formula) {
  Extent rows = builder.shapeOf(op.getWeight()).front();
  return builder.generate(
      builder.shapeOf(op.getIndices()), builder.getI64Type(), [&](Point &at) {
        return formula(checkIndex(builder, at(op.getIndices()), rows));
      });
}

/// A vector with the row of each index, and `kNowhere` for the padding index.
template <typename Op>
static Value getRows(TensorBuilder &builder, Op op) {
  IntegerAttr padding = op.getPaddingIndexAttr();
  Value rows = mapRows(builder, op, [&](Scalar row) {
    return padding
               ? select(row == makeConstant(builder, padding), kNowhere, row)
               : row;
  });
  return builder.flatten(rows, 0, builder.shapeOf(rows).size());
}

/// A column with the number of `destinations` that name each of `rows`.
static Value count(TensorBuilder &builder, Value destinations, Extent rows) {
  Value ones = builder.fill({builder.shapeOf(destinations).front(), 1},
                            builder.getI64IntegerAttr(1));
  return scatter(builder, Combiner::Add, destinations, ones, rows);
}

/// Each row of `matrix` over the number of `destinations` that name it, if any.
static Value divideByCount(TensorBuilder &builder, Value matrix,
                           Value destinations, Type working) {
  Shape shape = builder.shapeOf(matrix);
  Value counts = count(builder, destinations, shape.front());
  return builder.generate(shape, working, [&](Point &at) {
    return at(matrix) / maximum(at.exact(counts), 1).to(working);
  });
}

template <typename Op>
static Value sumIntoTable(TensorBuilder &builder, Op op, Value rows,
                          Value terms) {
  Value sums = scatter(builder, Combiner::Add, rows, terms,
                       builder.shapeOf(op.getWeight()).front());
  if (!op.getScaleByFrequency())
    return sums;
  return divideByCount(builder, sums, rows, getElementTypeOrSelf(sums));
}

static Value lowerEmbedding(TensorBuilder &builder, train::EmbeddingOp op) {
  Value rows = mapRows(builder, op, [](Scalar row) { return row; });
  return gather(builder, op.getWeight(), rows, builder.shapeOf(op));
}

static Value lowerEmbeddingBackward(TensorBuilder &builder,
                                    train::EmbeddingBackwardOp op) {
  Value rows = getRows(builder, op);
  Value terms = builder.reshape(
      builder.convert(op.getGradient(), getWorkingType(op)),
      {builder.shapeOf(rows).front(), builder.shapeOf(op).back()});
  return sumIntoTable(builder, op, rows, terms);
}

/// For each of `positions`, how many of `offsets` are at most that, less one.
static Value findBags(TensorBuilder &builder, Value offsets, Extent positions) {
  Type i64 = builder.getI64Type();
  Value checked =
      builder.generate(builder.shapeOf(offsets), i64, [&](Point &at) {
        Scalar offset = at(offsets), number = at.coordinate(0);
        Scalar previous =
            builder.extract(offsets, maximum(number - 1, 0)).to(i64);
        require(
            builder,
            select(number == 0, offset == 0, offset >= previous) &
                (offset <= at.count(positions)),
            "needs offsets that start at 0, never descend, and stay within its "
            "indices");
        return select(number == 0, kNowhere, offset);
      });
  Value starts = builder.reshape(count(builder, checked, positions), positions);
  return scan(builder, Combiner::Add, starts, /*dimension=*/0);
}

namespace {
/// The indices of an embedding bag, as one vector of positions. What has a row
/// for each position is evaluated by the op that reads it, and takes no memory.
struct Bags {
  /// `result` has the shape of the forward op's.
  template <typename Op>
  Bags(TensorBuilder &builder, Op op, Value result)
      : builder(builder), working(getWorkingType(op->getResult(0))),
        weight(op.getWeight()), number(builder.shapeOf(result).front()),
        rows(getRows(builder, op)),
        terms({builder.shapeOf(rows).front(), builder.shapeOf(result).back()}) {
    Type i64 = builder.getI64Type();
    Value all = op.getOffsets()
                    ? findBags(builder, op.getOffsets(), terms[0])
                    : builder.reshape(builder.generate(
                                          builder.shapeOf(op.getIndices()), i64,
                                          [&](Point &at) {
                                            return at.coordinate(0).to(i64);
                                          }),
                                      terms[0]);
    bags = builder.generate(terms[0], i64, [&](Point &at) {
      return select((at(rows) >= 0) & (at(all) < at.count(number)), at(all),
                    kNowhere);
    });
    if (op.getScales())
      scales = builder.reshape(op.getScales(), terms[0]);
  }

  // These are at a point of `terms`.
  Scalar lookUp(Point &at) const {
    return readRow(builder, at, weight, at.exactLeading(rows)).to(working);
  }
  Scalar ofBag(Point &at, Value matrix) const {
    return readRow(builder, at, matrix, at.exactLeading(bags));
  }
  Scalar scale(Point &at, Scalar term) const {
    return scales ? term * at.leading(scales) : term;
  }

  Value combine(Combiner combiner, Formula term) const {
    return scatter(builder, combiner, bags,
                   builder.generate(terms, working, term), number);
  }
  Value combineRows(Combiner combiner) const {
    return combine(combiner, [&](Point &at) { return scale(at, lookUp(at)); });
  }

  /// For each bag and column, the first position that holds the maximum.
  Value findWinners() const {
    Value greatest = combineRows(Combiner::Max);
    return combine(Combiner::Min, [&](Point &at) {
      Scalar term = lookUp(at), isNaN = term != Scalar(term);
      return select((term == ofBag(at, greatest)) | isNaN, at.coordinate(0),
                    builder.size(terms[0]))
          .to(builder.getI64Type());
    });
  }

  TensorBuilder &builder;
  Type working;
  Value weight, scales;
  Extent number;
  /// The row and the bag of each position. Either may be `kNowhere`.
  Value rows, bags;
  Shape terms;
};
} // namespace

static Value lowerEmbeddingBag(TensorBuilder &builder,
                               train::EmbeddingBagOp op) {
  Bags bags(builder, op, op);
  if (op.getMode() == BagMode::Sum)
    return bags.combineRows(Combiner::Add);
  if (op.getMode() == BagMode::Mean)
    return divideByCount(builder, bags.combineRows(Combiner::Add), bags.bags,
                         bags.working);
  Value counts = count(builder, bags.bags, bags.number);
  Value greatest = bags.combineRows(Combiner::Max);
  return builder.generate(builder.shapeOf(op), bags.working, [&](Point &at) {
    return select(at.exact(counts) == 0, 0, at(greatest));
  });
}

static Values lowerEmbeddingBagBackward(TensorBuilder &builder,
                                        train::EmbeddingBagBackwardOp op) {
  Value dy = op.getGradient();
  Bags bags(builder, op, dy);
  Type working = bags.working, i64 = builder.getI64Type();
  if (op.getMode() == BagMode::Mean)
    dy = divideByCount(builder, dy, bags.bags, working);
  Value winners = op.getMode() == BagMode::Max ? bags.findWinners() : Value();
  Value terms = builder.generate(bags.terms, working, [&](Point &at) {
    Scalar term = bags.scale(at, bags.ofBag(at, dy).to(working));
    if (!winners)
      return term;
    return select(bags.ofBag(at, winners) == at.coordinate(0).to(i64), term, 0);
  });
  Value rows = builder.generate(bags.terms[0], i64, [&](Point &at) {
    return select(at(bags.bags) < 0, kNowhere, at(bags.rows));
  });
  Values gradients = {sumIntoTable(builder, op, rows, terms)};
  if (!op.getScales())
    return gradients;

  Value dscales = builder.sum(bags.terms, 1, working, [&](Point &at) {
    return select(at.exactLeading(bags.bags) < 0, 0,
                  bags.ofBag(at, dy).to(working) * bags.lookUp(at));
  });
  gradients.push_back(
      builder.reshape(dscales, builder.shapeOf(op.getScales())));
  return gradients;
}

void addEmbeddingLowerings(Lowerings &lowerings) {
  lowerings.add<train::EmbeddingOp>(lowerEmbedding);
  lowerings.add<train::EmbeddingBackwardOp>(lowerEmbeddingBackward);
  lowerings.add<train::EmbeddingBagOp>(lowerEmbeddingBag);
  lowerings.add<train::EmbeddingBagBackwardOp>(lowerEmbeddingBagBackward);
}

} // namespace halfulp::conversion
