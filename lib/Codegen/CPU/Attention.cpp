// Attention as an online softmax. An item is a block of one head's queries.

#include "AttentionBase.h"
#include "Kernels.h"
#include "LaneSum.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::cpu {
namespace {
class Attention : public AttentionBase {
public:
  Attention(KernelScope &scope, Integer /*threads*/, const Machine &machine,
            ordered::AttentionOp op)
      : AttentionBase(scope, machine, op), op(op),
        queryBlocks(divideUp(queries, kQueryBlock)) {
    items = product(heads) * queryBlocks;
    queryRoom = reserve(kQueryBlock, depth);
    keyRoom = reserve(depth, kAttentionKeyBlock);
    valueRoom = reserve(kAttentionKeyBlock, valueDepth);
    weightRoom = reserve(kQueryBlock, kAttentionKeyBlock);
    outputRoom = reserve(kQueryBlock, valueDepth);
  }

  void emit(const Task &task) {
    Packer packer = getPacker(task);
    Matrix q = get(task, queryRoom), k = get(task, keyRoom),
           v = get(task, valueRoom);
    weights = get(task, weightRoom);
    output = get(task, outputRoom);
    maxima = builder.allocate(type, kQueryBlock);
    totals = builder.allocate(type, kQueryBlock);
    head = delinearize(builder, task.item / queryBlocks, heads);
    rows = Range::clip(task.item % queryBlocks * kQueryBlock, kQueryBlock,
                       queries);

    packer.pack({query, head, rows, {0, depth}}, q);
    output.clear(builder, kQueryBlock, output.rowStride, width);
    builder.loop(0, kQueryBlock, width, [&](Integer row) {
      builder.store(constant(-INFINITY), maxima, row);
      builder.store(constant(0), totals, row);
    });
    builder.loop(0, keys, kAttentionKeyBlock, [&](Integer first) {
      Range block = Range::clip(first, kAttentionKeyBlock, keys);
      packer.pack({value, head, block, {0, valueDepth}}, v);
      auto spoils = [&] { return hasNonFinite(v, block.size, valueDepth); };
      builder.when(counts(head, rows, block, spoils), [&] {
        packer.pack(Block{key, head, block, {0, depth}}.transpose(), k);
        multiply({q, false}, k, weights, rows.size, block.size, depth,
                 Chain::Start);
        builder.loop(0, rows.size, 1, [&](Integer row) { weigh(row, block); });
        multiply({weights, false}, v, output, rows.size, valueDepth, block.size,
                 Chain::Continue);
      });
    });
    finish(packer);
  }

private:
  /// Turns a row of products into weights, and moves its statistics and its
  /// output to the new maximum.
  void weigh(Integer row, Range block) {
    using ordered::Combiner;
    auto combine = [&](Combiner combiner, Value lhs, Value rhs) {
      return ordered::combine(builder, builder.getLoc(), combiner, lhs, rhs);
    };
    auto getRowScores = [&](Integer column) {
      return getScores(head, rows.first + row, block, column,
                       weights.load(builder, row, column, width));
    };
    KernelBuilder::Values greatest = builder.loop(
        0, block.size, width, constant(-INFINITY),
        [&](Integer column, ValueRange before) -> KernelBuilder::Values {
          return {
              combine(Combiner::Max, before[0], getRowScores(column).lanes)};
        });
    Value before = builder.load(type, maxima, row);
    Value maximum = combine(Combiner::Max, before,
                            foldLanes(builder, Combiner::Max, greatest));
    builder.store(maximum, maxima, row);
    Value base = builder.select(equals(maximum, -INFINITY),
                                builder.constant(type, 0), maximum);

    Value terms = builder.allocate(type, kAttentionKeyBlock);
    builder.loop(
        roundUp(block.size, width), kAttentionKeyBlock, width,
        [&](Integer column) { builder.store(constant(0), terms, column); });
    builder.loop(0, block.size, width, [&](Integer column) {
      Scores scores = getRowScores(column);
      Value weight = expOfDifference(scores.lanes, base);
      builder.store(weight, terms, column);
      weights.store(builder, round(times(weight, scores.keep)), row, column);
    });
    SmallVector<Value> lanes;
    for (int64_t column = 0; column < kAttentionKeyBlock; column += width)
      lanes.push_back(builder.load(type, terms, column, width));

    Value decay = expOfDifference(before, base);
    Value total = times(builder.load(type, totals, row), decay);
    builder.store(
        combine(Combiner::Add, total, foldLanes(builder, Combiner::Add, lanes)),
        totals, row);
    builder.loop(0, valueDepth, width, [&](Integer column) {
      output.store(builder,
                   times(output.load(builder, row, column, width), decay), row,
                   column);
    });
  }

  void finish(const Packer &packer) {
    packer.unpack({op.getResult(0), head, rows, {0, valueDepth}},
                  [&](Integer row, Integer column) {
                    Value total = builder.load(type, totals, row);
                    Value sums = output.load(builder, row, column, width);
                    Value mean = plusZero(arith::DivFOp::create(
                        builder, sums, builder.splat(total, width)));
                    return builder.select(equals(total, 0), constant(0), mean);
                  });
    Block statistics{op.getResult(1), {head[0]}, {head[1].getBase(), 1}, rows};
    packer.unpack(statistics, [&](Integer, Integer row) {
      Value total = builder.load(type, totals, row, width);
      Value maximum = builder.load(type, maxima, row, width);
      Value lse = arith::AddFOp::create(builder, maximum,
                                        math::LogOp::create(builder, total));
      return builder.select(equals(total, 0), constant(INFINITY), lse);
    });
  }

  Value equals(Value lanes, double number) {
    return arith::CmpFOp::create(
        builder, arith::CmpFPredicate::OEQ, lanes,
        builder.constant(type, number, codegen::getWidth(lanes)));
  }

  ordered::AttentionOp op;
  Integer queryBlocks;
  Reserved queryRoom, keyRoom, valueRoom, weightRoom, outputRoom;

  Position head;
  Range rows;
  Matrix weights, output;
  Value maxima, totals;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine,
           ordered::AttentionOp op) {
  return launch<Attention>(launcher, machine, op);
}

} // namespace halfulp::cpu
