#include "AttentionBase.h"

#include "halfulp/Numerics/Attention.h"
#include "halfulp/Numerics/Random.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::cpu {

void AttentionBase::readSizes() {
  heads = scope.getSizes(query);
  depth = heads.pop_back_val();
  queries = heads.pop_back_val();
  keys = scope.getSizes(value)[2];
  valueDepth = scope.getSizes(value)[3];
  Integer longest =
      max(max(depth, valueDepth), std::max(kQueryBlock, kAttentionKeyBlock));
  stagingOffset = scratch.reserve(type, Packer::getStagingSize(longest, width));
}

AttentionBase::Reserved AttentionBase::reserve(Integer rows, Integer columns) {
  Integer stride = roundUp(columns, tile.getColumns());
  return {
      scratch.reserve(type, roundUp(rows, std::max(tile.rows, width)) * stride),
      stride};
}

Matrix AttentionBase::get(const Task &task, Reserved reserved) const {
  return {type, task.getScratch(reserved.offset), reserved.stride};
}

Packer AttentionBase::getPacker(const Task &task) const {
  return {scope, width, task.getScratch(stagingOffset)};
}

void AttentionBase::multiply(const RegisterTile::Left &left,
                             const Matrix &right, const Matrix &sums,
                             Integer rows, Integer columns, Integer depth,
                             Chain chain) const {
  tile.cover(builder, rows, columns, [&](Integer row, Integer column) {
    Matrix part = sums.from(builder, row, column);
    KernelBuilder::Values before;
    if (chain == Chain::Continue)
      before = tile.load(builder, part);
    tile.store(builder,
               tile.multiply(builder, left, right, row, column, depth, before),
               part);
  });
}

AttentionBase::Scores AttentionBase::getMasked(const Position &head,
                                               Integer queryIndex,
                                               Range keyBlock, Integer column,
                                               Value products) const {
  Integer first = keyBlock.first + column;
  Value present;
  if (!keyBlock.size.isMultipleOf(width))
    present = builder.firstLanes(keyBlock.size - column, width);
  Elements elements(scope, width, present);
  Position position = head;
  position.append({queryIndex, Coordinate::consecutive(first, width)});

  Scores scores{times(products, constant(scale)), present, {}};
  Value lowest = constant(-INFINITY);
  if (bias) {
    Value term = elements.read(bias, position);
    scores.lanes = arith::AddFOp::create(builder, scores.lanes, term);
    scores.visible = builder.both(
        scores.visible, arith::CmpFOp::create(
                            builder, arith::CmpFPredicate::UNE, term, lowest));
  }
  if (causal)
    scores.visible = builder.both(
        scores.visible, builder.firstLanes(queryIndex + 1 - first, width));
  scores.lanes = builder.select(scores.visible, scores.lanes, lowest);
  return scores;
}

AttentionBase::Scores AttentionBase::getScores(const Position &head,
                                               Integer queryIndex,
                                               Range keyBlock, Integer column,
                                               Value products) const {
  Scores scores = getMasked(head, queryIndex, keyBlock, column, products);
  if (!seed)
    return scores;
  Position position = head;
  position.append(
      {queryIndex, Coordinate::consecutive(keyBlock.first + column, width)});
  SmallVector<Integer> sizes = {heads[0], heads[1], queries, keys};
  Value index = linearize(builder, position, sizes).materialize(builder);
  numerics::Dropout dropout{Elements(scope, width).read(seed, {}), stream,
                            probability};
  scores.keep = dropout.buildKeep(builder, builder.getLoc(),
                                  builder.splat(index, width), type);
  return scores;
}

Value AttentionBase::holdsAnywhere(
    Range rows, Integer columns,
    function_ref<Value(Integer, Integer)> holds) const {
  using Values = KernelBuilder::Values;
  auto scanRow = [&](Integer row, ValueRange found) {
    return builder.loop(
        0, columns, width, found, [&](Integer column, ValueRange before) {
          return Values{builder.either(before[0], holds(row, column))};
        });
  };
  Value none = builder.constant(builder.getBoolAttr(false), width);
  return builder.any(builder.loop(rows.first, rows.end(), 1, none, scanRow)[0]);
}

Value AttentionBase::hasNonFinite(const Matrix &matrix, Integer rows,
                                  Integer columns) const {
  return holdsAnywhere(
      {0, rows}, columns, [&](Integer row, Integer column) -> Value {
        Value size = math::AbsFOp::create(
            builder, matrix.load(builder, row, column, width));
        return arith::CmpFOp::create(builder, arith::CmpFPredicate::UGE, size,
                                     constant(INFINITY));
      });
}

Value AttentionBase::counts(const Position &head, Range rows, Range keyBlock,
                            function_ref<Value()> spoils) const {
  if (!bias && !causal)
    return {};
  auto orElse = [&](Value first, function_ref<Value()> second) {
    return builder.choose(first, [&] { return first; }, second);
  };
  auto sees = [&](Range some) {
    return holdsAnywhere(some, keyBlock.size, [&](Integer row, Integer column) {
      return getMasked(head, row, keyBlock, column, constant(0)).visible;
    });
  };
  // Under most masks the last query sees the most.
  return orElse(sees({rows.end() - 1, 1}),
                [&] { return bias ? orElse(sees(rows), spoils) : spoils(); });
}

Value AttentionBase::constant(double number) const {
  return builder.constant(type, number, width);
}

Value AttentionBase::times(Value lanes, Value factor) const {
  if (!factor)
    return lanes;
  return arith::MulFOp::create(builder, lanes,
                               builder.splat(factor, codegen::getWidth(lanes)));
}

Value AttentionBase::expOfDifference(Value lanes, Value offset) const {
  offset = builder.splat(offset, codegen::getWidth(lanes));
  return numerics::buildAttentionExp(
      builder, builder.getLoc(), getElementTypeOrSelf(value),
      arith::SubFOp::create(builder, lanes, offset));
}

Value AttentionBase::round(Value lanes) const {
  return builder.convert(builder.convert(lanes, getElementTypeOrSelf(value)),
                         type);
}

Value AttentionBase::plusZero(Value lanes) const {
  return arith::AddFOp::create(builder, lanes, constant(0));
}

} // namespace halfulp::cpu
