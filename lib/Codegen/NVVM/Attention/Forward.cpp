// Flash attention. A block owns queries and a slice of their results.

#include "../Emitters.h"
#include "Drops.h"
#include "Scores.h"
#include "Sweep.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm {
namespace attention {
namespace {

/// The online softmax of a thread's queries.
class Forward {
public:
  explicit Forward(Block &block)
      : block(block), device(block.device), builder(device.builder),
        arithmetic(block), drops(block), zero(arithmetic.constant(0)),
        hidden(arithmetic.constant(-INFINITY)),
        output(block.createTile(block.tiling.width)),
        maximum(output.getOwnRows(), hidden), sum(output.getOwnRows(), zero) {}

  void emit(Value result, Value lse) {
    const Problem &problem = block.problem;
    Integer firstColumn = block.slice * block.tiling.width;
    auto sweep =
        Sweep::create(block, {problem.query, {}}, {problem.key, problem.value});
    auto visit = [&](const Step &step) {
      drops.draw(step.first);
      WarpTile tile = sweep->multiply().front();
      Value factor = score(tile, step);
      for (int64_t row : llvm::seq(tile.getOwnRows()))
        weigh(tile, row, factor);
      sweep->update({{output, tile, Sweep::kWeighing, firstColumn}});
    };
    sweep->run({&maximum, &sum, &output.values}, visit, [&] {
      block.checkFinite(output);
      normalize(lse, firstColumn);
      sweep->store(output, result, firstColumn);
    });
  }

private:
  /// Divides the output, and stores the `lse`.
  void normalize(Value lse, Integer firstColumn) {
    for (int64_t row : llvm::seq(output.getOwnRows())) {
      Value statistic = normalizeRow(row);
      Integer query = block.firstOwned + output.getThreadRow() +
                      WarpTile::getRowOffset(row);
      Value isFirst = builder.equal(firstColumn + output.getThreadColumn(), 0);
      builder.when(
          builder.both(isFirst, builder.less(query, block.owned)), [&] {
            Elements(device.scope, 1)
                .finish(lse, statistic,
                        {block.head[kBatch], block.head[kHeads], query});
          });
    }
  }

  /// Turns products into scores, but for the factor that it returns, if any.
  Value score(WarpTile &tile, const Step &step) {
    bool defersScale = arithmetic.isScaleExact();
    Values factor = {arithmetic.constant(block.problem.scale)};
    auto scalePlain = [&] {
      if (!defersScale)
        for (Value &element : tile.values)
          element = arithmetic.scale(element);
    };
    device.branch(step.isPlain, {&tile.values, &factor}, scalePlain, [&] {
      Mask mask(block, tile, step.first);
      for (int64_t row : llvm::seq(tile.getOwnRows()))
        for (auto [column, element] : llvm::enumerate(tile[row])) {
          Mask::Score score =
              mask.apply(arithmetic.scale(element), row, column);
          element = builder.select(score.isVisible, score.value, hidden);
        }
      factor = {arithmetic.constant(1)};
    });
    return defersScale ? factor.front() : Value();
  }

  /// The order of a maximum is free, so this takes half the shuffles of a sum.
  Value findMaximum(ArrayRef<Value> row) {
    Values lanes(row);
    for (size_t half = lanes.size() / 2; half > 0; half /= 2)
      for (size_t lane : llvm::seq(half))
        lanes[lane] =
            arith::MaximumFOp::create(builder, lanes[lane], lanes[lane + half]);
    Value greatest = lanes.front();
    for (int64_t bit = 1; bit < WarpTile::kQuadThreads; bit *= 2)
      greatest = arith::MaximumFOp::create(builder, greatest,
                                           device.exchange(greatest, bit));
    return greatest;
  }

  /// Turns a row of scores into rounded weights, and rescales what earlier keys
  /// gave.
  void weigh(WarpTile &tile, int64_t row, Value factor) {
    Value greatest = findMaximum(tile[row]);
    if (factor)
      greatest = arith::MulFOp::create(builder, greatest, factor);
    greatest = arith::MaximumFOp::create(builder, maximum[row], greatest);
    Value base = builder.select(isEqual(greatest, hidden), zero, greatest);
    Value decay = arithmetic.exp(arithmetic.subtract(maximum[row], base));
    maximum[row] = greatest;

    for (Value &element : tile[row])
      element = arithmetic.exp(arithmetic.subtract(element, base, factor));
    Value earlier = arith::MulFOp::create(builder, sum[row], decay);
    sum[row] = arith::AddFOp::create(
        builder, earlier, tile.combineRow(row, ordered::Combiner::Add));
    for (Value &element : output[row])
      element = arith::MulFOp::create(builder, element, decay);
    for (auto [column, element] : llvm::enumerate(tile[row]))
      element = arithmetic.round(drops.apply(element, row, column));
  }

  /// Divides a row of the output, and gives its `lse`.
  Value normalizeRow(int64_t row) {
    Value isEmpty = isEqual(sum[row], zero);
    for (Value &element : output[row])
      element = builder.select(
          isEmpty, zero, arith::DivFOp::create(builder, element, sum[row]));
    Value lse = arith::AddFOp::create(builder, maximum[row],
                                      math::LogOp::create(builder, sum[row]));
    return builder.select(isEmpty, arithmetic.constant(INFINITY), lse);
  }

  Value isEqual(Value lhs, Value rhs) {
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, lhs, rhs);
  }

  Block &block;
  Device &device;
  KernelBuilder &builder;
  Arithmetic arithmetic;
  Drops drops;
  Value zero, hidden;
  WarpTile output;
  Values maximum, sum;
};

} // namespace
} // namespace attention

Launched emit(const Site &site, ordered::AttentionOp op) {
  using namespace attention;
  Problem problem(op);
  Tiling tiling(site, problem, Tiling::Output);
  return withScratch(site, problem, [&](Scratch scratch) {
    Block block(site, "attention", problem, tiling, scratch,
                [&](KernelScope &scope) {
                  // Even a result with no columns has an `lse`.
                  Integer columns = scope.getSizes(problem.value).back();
                  return max(divideUp(columns, tiling.width), 1);
                });
    return block.launch(
        [&] { Forward(block).emit(op.getResult(0), op.getResult(1)); });
  });
}

} // namespace halfulp::nvvm
