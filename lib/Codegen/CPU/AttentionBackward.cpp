// The gradients of attention. An item is a whole head, so that one pass over
// its blocks continues the chains of all three gradients in ascending order.

#include "AttentionBase.h"
#include "Kernels.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::cpu {
namespace {
class AttentionBackward : public AttentionBase {
public:
  AttentionBackward(KernelScope &scope, Integer /*threads*/,
                    const Machine &machine, ordered::AttentionBackwardOp op)
      : AttentionBase(scope, machine, op), op(op) {
    items = product(heads);
    queryRoom = reserve(queries, depth);
    gradientRoom = reserve(queries, valueDepth);
    queryGradientRoom = reserve(queries, depth);
    keyRoom = reserve(kAttentionKeyBlock, depth);
    turnedKeyRoom = reserve(depth, kAttentionKeyBlock);
    turnedValueRoom = reserve(valueDepth, kAttentionKeyBlock);
    keyGradientRoom = reserve(kAttentionKeyBlock, depth);
    valueGradientRoom = reserve(kAttentionKeyBlock, valueDepth);
    weightRoom = reserve(kQueryBlock, kAttentionKeyBlock);
    scoreGradientRoom = reserve(kQueryBlock, kAttentionKeyBlock);
  }

  void emit(const Task &task) {
    Packer packer = getPacker(task);
    head = delinearize(builder, task.item, heads);
    Range all = {0, queries};
    Matrix dq = get(task, queryGradientRoom);
    packer.pack({query, head, all, {0, depth}}, get(task, queryRoom));
    packer.pack({op.getGradient(), head, all, {0, valueDepth}},
                get(task, gradientRoom));
    dq.clear(builder, queries, depth, width);
    Value inQueries = hasNonFinite(get(task, queryRoom), queries, depth);
    rowsSpoil = builder.either(
        inQueries, hasNonFinite(get(task, gradientRoom), queries, valueDepth));
    builder.loop(0, keys, kAttentionKeyBlock, [&](Integer first) {
      emitKeyBlock(task, packer, Range::clip(first, kAttentionKeyBlock, keys));
    });
    finish(packer, {op.getResult(0), head, all, {0, depth}}, dq,
           constant(scale));
  }

private:
  void emitKeyBlock(const Task &task, const Packer &packer, Range block) {
    Matrix k = get(task, keyRoom);
    Matrix turnedK = get(task, turnedKeyRoom),
           turnedV = get(task, turnedValueRoom);
    Matrix dk = get(task, keyGradientRoom), dv = get(task, valueGradientRoom);
    Matrix p = get(task, weightRoom), ds = get(task, scoreGradientRoom);
    Block keyBlock{key, head, block, {0, depth}};
    packer.pack(keyBlock, k);
    packer.pack(keyBlock.transpose(), turnedK);
    packer.pack(Block{value, head, block, {0, valueDepth}}.transpose(),
                turnedV);
    dk.clear(builder, block.size, depth, width);
    dv.clear(builder, block.size, valueDepth, width);

    auto emitTile = [&](Range rows) {
      Integer first = rows.first;
      Matrix q = get(task, queryRoom).from(builder, first, 0);
      Matrix dy = get(task, gradientRoom).from(builder, first, 0);
      Matrix dq = get(task, queryGradientRoom).from(builder, first, 0);
      multiply({q, false}, turnedK, p, rows.size, block.size, depth,
               Chain::Start);
      multiply({dy, false}, turnedV, ds, rows.size, block.size, valueDepth,
               Chain::Start);
      builder.loop(0, rows.size, 1, [&](Integer row) {
        weigh(first + row, block, p.from(builder, row, 0),
              ds.from(builder, row, 0));
      });
      multiply({p, true}, dy, dv, block.size, valueDepth, rows.size,
               Chain::Continue);
      multiply({ds, true}, q, dk, block.size, depth, rows.size,
               Chain::Continue);
      multiply({ds, false}, k, dq, rows.size, depth, block.size,
               Chain::Continue);
    };
    Value spoils =
        builder.either(rowsSpoil, hasNonFinite(k, block.size, depth));
    builder.loop(0, queries, kQueryBlock, [&](Integer first) {
      Range rows = Range::clip(first, kQueryBlock, queries);
      builder.when(counts(head, rows, block, [&] { return spoils; }),
                   [&] { emitTile(rows); });
    });
    finish(packer, {op.getResult(1), head, block, {0, depth}}, dk,
           constant(scale));
    finish(packer, {op.getResult(2), head, block, {0, valueDepth}}, dv, {});
  }

  /// Turns one query's two rows of products into those of P and dS.
  void weigh(Integer queryIndex, Range block, const Matrix &p,
             const Matrix &ds) {
    Position position = head;
    position.push_back(queryIndex);
    Elements statistics(scope, 1);
    Value lse = statistics.read(op.getLse(), position);
    Value delta =
        builder.splat(statistics.read(op.getDelta(), position), width);
    builder.loop(0, block.size, width, [&](Integer column) {
      Scores scores = getScores(head, queryIndex, block, column,
                                p.load(builder, 0, column, width));
      auto hide = [&](Value lanes) {
        return builder.select(scores.visible, lanes, constant(0));
      };
      Value weight = hide(expOfDifference(scores.lanes, lse));
      Value gradient = times(ds.load(builder, 0, column, width), scores.keep);
      gradient = times(weight, arith::SubFOp::create(builder, gradient, delta));
      p.store(builder, round(times(weight, scores.keep)), 0, column);
      ds.store(builder, hide(round(gradient)), 0, column);
    });
  }

  void finish(const Packer &packer, const Block &block, const Matrix &sums,
              Value factor) {
    packer.unpack(block, [&](Integer row, Integer column) {
      return plusZero(times(sums.load(builder, row, column, width), factor));
    });
  }

  ordered::AttentionBackwardOp op;
  Reserved queryRoom, gradientRoom, queryGradientRoom;
  Reserved keyRoom, turnedKeyRoom, turnedValueRoom, keyGradientRoom,
      valueGradientRoom;
  Reserved weightRoom, scoreGradientRoom;
  Position head;
  /// Whether a query or a result's gradient is not finite.
  Value rowsSpoil;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine,
           ordered::AttentionBackwardOp op) {
  return launch<AttentionBackward>(launcher, machine, op);
}

} // namespace halfulp::cpu
