#include "halfulp/Dialect/Train/Index.h"

#include "../Lookup.h"
#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;

/// The op's indices, counted from the start and checked.
template <typename Op>
static Values getPositions(TensorBuilder &builder, Op op) {
  Shape input = builder.shapeOf(op.getInput());
  Values positions;
  for (auto [dimension, indices] : llvm::enumerate(op.getIndices())) {
    Extent extent = input[dimension];
    positions.push_back(builder.generate(
        builder.shapeOf(indices), builder.getI64Type(), [&](Point &at) {
          Scalar index = at(indices);
          return checkIndex(builder,
                            select(index < 0, index + at.count(extent), index),
                            extent);
        }));
  }
  return positions;
}

namespace {
/// Sees an op's input as a matrix, of whose rows the indices pick some.
struct Picks {
  template <typename Op>
  Picks(TensorBuilder &builder, Op op)
      : builder(builder), input(builder.shapeOf(op.getInput())),
        picked(getCommonShape(builder, op.getIndices())) {
    Values positions = getPositions(builder, op);
    ArrayRef<Extent> indexed = ArrayRef(input).take_front(positions.size());
    ArrayRef<Extent> row = ArrayRef(input).drop_front(positions.size());
    Value rows = builder.generate(picked, builder.getI64Type(), [&](Point &at) {
      return linearize(
          builder,
          llvm::map_to_vector(positions, [&](Value each) { return at(each); }),
          indexed);
    });
    matrix = {builder.product(indexed), builder.product(row)};
    updates = {builder.product(picked), matrix[1]};
    destinations = builder.reshape(rows, updates[0]);
    llvm::append_range(picked, row);
  }

  /// What is to be read at a point of `updates`. One value stays as it is.
  Value toUpdates(Value values) const {
    if (builder.shapeOf(values).empty())
      return values;
    return builder.reshape(builder.broadcast(values, picked), updates);
  }

  /// A column with the last position that picks each row, or a negative number.
  Value findWinners() const {
    Type i64 = builder.getI64Type();
    Value positions = builder.generate({updates[0], 1}, i64, [&](Point &at) {
      return at.coordinate(0).to(i64);
    });
    return scatter(builder, Combiner::Max, destinations, positions, matrix[0]);
  }

  TensorBuilder &builder;
  Shape input, picked;
  /// Those two shapes, as matrices.
  Shape matrix, updates;
  /// The row that each position picks.
  Value destinations;
};
} // namespace

static Value lowerIndex(TensorBuilder &builder, train::IndexOp op) {
  return gather(builder, op.getInput(), getPositions(builder, op),
                builder.shapeOf(op));
}

static Value lowerIndexBackward(TensorBuilder &builder,
                                train::IndexBackwardOp op) {
  Picks picks(builder, op);
  Value terms = builder.convert(
      builder.reshape(op.getGradient(), picks.updates), getWorkingType(op));
  return builder.reshape(scatter(builder, Combiner::Add, picks.destinations,
                                 terms, picks.matrix[0]),
                         picks.input);
}

/// Combines into the op's input the terms that `getTerm` makes of its values.
template <typename Op>
static Value update(TensorBuilder &builder, Op op, Combiner combiner,
                    function_ref<Scalar(Point &, Scalar)> getTerm) {
  Picks picks(builder, op);
  Type working = getWorkingType(op);
  // Integers of any width wrap as their sums and products in i64 do.
  Type wide = working.isInteger() ? builder.getI64Type() : working;
  Value values = picks.toUpdates(op.getValues());
  Value terms = builder.generate(picks.updates, working, [&](Point &at) {
    return getTerm(at, at(values)).to(wide);
  });
  Value start = builder.convert(
      builder.convert(builder.reshape(op.getInput(), picks.matrix), working),
      wide);
  return builder.reshape(scatter(builder, combiner, picks.destinations, terms,
                                 picks.matrix[0], start),
                         picks.input);
}

static Value lowerIndexAdd(TensorBuilder &builder, train::IndexAddOp op) {
  return update(builder, op, Combiner::Add, [&](Point &at, Scalar value) {
    Scalar term = op.getAlpha() ? value * at(op.getAlpha()) : value;
    // This has the bits of adding the input to +0, but only where terms come.
    return term.isFloating() ? term + 0 : term;
  });
}

template <typename Op, Combiner Kind>
static Value lowerIndexCombine(TensorBuilder &builder, Op op) {
  return update(builder, op, Kind, [](Point &, Scalar value) { return value; });
}

static Value lowerIndexPut(TensorBuilder &builder, train::IndexPutOp op) {
  Picks picks(builder, op);
  if (isEmpty(picks.picked))
    return op.getInput();
  Type element = op.getType().getElementType();
  Value input = builder.reshape(op.getInput(), picks.matrix);
  Value values = picks.toUpdates(op.getValues()), winners = picks.findWinners();
  Value result = builder.generate(picks.matrix, element, [&](Point &at) {
    Scalar winner = at.exact(winners);
    Scalar value = builder.shapeOf(values).empty()
                       ? at(values)
                       : readRow(builder, at, values, winner).to(element);
    return select(winner < 0, at(input), value);
  });
  return builder.reshape(result, picks.input);
}

static Values lowerIndexPutBackward(TensorBuilder &builder,
                                    train::IndexPutBackwardOp op) {
  Picks picks(builder, op);
  Type working = getWorkingType(op.getInputGradient());
  Value dy = builder.reshape(op.getGradient(), picks.matrix);
  Value winners = picks.findWinners();
  Value kept = builder.generate(picks.matrix, working, [&](Point &at) {
    return select(at.exact(winners) < 0, at(dy), 0);
  });
  Values gradients = {builder.reshape(kept, picks.input)};
  if (!op.getValues())
    return gradients;

  Value terms = builder.generate(picks.updates, working, [&](Point &at) {
    Scalar row = at.exactLeading(picks.destinations);
    Scalar winner = builder.extract(
        winners, {row.to(builder.getIndexType()), builder.size(0)});
    return select(winner == at.coordinate(0).to(winner.getType()),
                  readRow(builder, at, dy, row).to(working), 0);
  });
  Shape values = builder.shapeOf(op.getValues());
  int64_t rank = picks.picked.size(), missing = rank - values.size();
  auto repeated = llvm::filter_to_vector(llvm::seq(rank), [&](int64_t each) {
    return each < missing || values[each - missing].isSameAs(1);
  });
  gradients.push_back(builder.reshape(
      builder.reduce(Combiner::Add, builder.reshape(terms, picks.picked),
                     repeated),
      values));
  return gradients;
}

void addIndexLowerings(Lowerings &lowerings) {
  lowerings.add<train::IndexOp>(lowerIndex);
  lowerings.add<train::IndexBackwardOp>(lowerIndexBackward);
  lowerings.add<train::IndexAddOp>(lowerIndexAdd);
  lowerings.add<train::IndexMulOp>(
      lowerIndexCombine<train::IndexMulOp, Combiner::Mul>);
  lowerings.add<train::IndexMaxOp>(
      lowerIndexCombine<train::IndexMaxOp, Combiner::Max>);
  lowerings.add<train::IndexMinOp>(
      lowerIndexCombine<train::IndexMinOp, Combiner::Min>);
  lowerings.add<train::IndexPutOp>(lowerIndexPut);
  lowerings.add<train::IndexPutBackwardOp>(lowerIndexPutBackward);
}

} // namespace halfulp::conversion
