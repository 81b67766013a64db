// The gradients of attention, without atomics (N10).
//
// Each sum belongs to one block. So one kernel, whose blocks own queries, gives
// dQ; and another, whose blocks own keys and see the scores transposed, gives
// dK and dV. Both recompute the scores.

#include "../Emitters.h"
#include "Drops.h"
#include "Scores.h"
#include "Sweep.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm {
namespace attention {
namespace {

/// The numbers of the op's results.
enum Gradient : unsigned { kQuery, kKey, kValue };

int64_t getSlice(const Tiling &tiling, Gradient gradient) {
  return gradient == kValue ? tiling.width : tiling.depth;
}

/// A kernel that gives dQ, or any of dK and dV.
class Backward {
public:
  Backward(Block &block, ordered::AttentionBackwardOp op,
           ArrayRef<Gradient> gradients)
      : block(block), tiling(block.tiling), device(block.device),
        builder(device.builder), op(op), gradients(gradients),
        needsSlopes(gradients.front() != kValue), arithmetic(block),
        drops(block), sweep(createSweep()),
        statistics(sweep->addStatistics(op.getLse(), op.getDelta())) {
    for (Gradient gradient : gradients)
      sums.push_back(block.createTile(getSlice(tiling, gradient)));
  }

  void emit() {
    sweep->run(
        llvm::map_to_vector(sums, [](WarpTile &sum) { return &sum.values; }),
        [&](const Step &step) { visit(step); }, [&] { finish(); });
  }

private:
  Integer getFirstColumn(Gradient gradient) const {
    return block.slice * getSlice(tiling, gradient);
  }

  /// Each side has a factor of the scores, and one of the weights' gradient.
  std::unique_ptr<Sweep> createSweep() const {
    const Problem &problem = block.problem;
    auto [owned, others] =
        tiling.orient(Sweep::Factors{problem.query, problem.gradient},
                      Sweep::Factors{problem.key, problem.value});
    if (!needsSlopes)
      owned.weighing = {};
    return Sweep::create(block, owned, others);
  }

  void visit(const Step &step) {
    drops.draw(step.first);
    std::vector<WarpTile> products = sweep->multiply();
    WarpTile weights = products.front();
    WarpTile slopes =
        needsSlopes ? products.back() : block.createTile(tiling.stepRows);
    center(weights, slopes, step);
    forEachScore(weights, [&](int64_t row, int64_t column) {
      Value &weight = weights[row][column], &slope = slopes[row][column];
      Value probability = arithmetic.exp(weight);
      slope =
          arithmetic.round(arith::MulFOp::create(builder, probability, slope));
      weight = arithmetic.round(drops.apply(probability, row, column));
    });
    SmallVector<Sweep::Update, 2> updates;
    for (auto [gradient, sum] : llvm::zip_equal(gradients, sums))
      updates.push_back(
          {sum, gradient == kValue ? weights : slopes,
           gradient == kValue ? Sweep::kWeighing : Sweep::kScoring,
           getFirstColumn(gradient)});
    sweep->update(updates);
  }

  void finish() {
    block.checkFinite(sums);
    for (auto [gradient, sum] : llvm::zip_equal(gradients, sums)) {
      if (gradient != kValue)
        for (Value &element : sum.values)
          element = arithmetic.scale(element);
      sweep->store(sum, op.getResult(gradient), getFirstColumn(gradient));
    }
  }

  /// Turns `q ⊙ k` into `s − lse`, and `dO ⊙ v` into `(dO ⊙ v) · keep − D`.
  /// Where a score is hidden they are −∞ and 0, so that `P` and `dS` will be 0.
  void center(WarpTile &weights, WarpTile &slopes, const Step &step) {
    forEachScore(slopes, [&](int64_t row, int64_t column) {
      Value kept = drops.apply(slopes[row][column], row, column);
      slopes[row][column] = arithmetic.subtract(
          kept, statistics.get(step.stage, row, column).delta);
    });
    auto centerPlain = [&] {
      Value scale = arithmetic.constant(block.problem.scale);
      forEachScore(weights, [&](int64_t row, int64_t column) {
        Value &weight = weights[row][column];
        Value lse = statistics.get(step.stage, row, column).lse;
        weight = arithmetic.isScaleExact()
                     ? arithmetic.subtract(weight, lse, scale)
                     : arithmetic.subtract(arithmetic.scale(weight), lse);
      });
    };
    device.branch(
        step.isPlain, {&weights.values, &slopes.values}, centerPlain, [&] {
          Mask mask(block, weights, step.first);
          Value hidden = arithmetic.constant(-INFINITY),
                zero = arithmetic.constant(0);
          forEachScore(weights, [&](int64_t row, int64_t column) {
            Value &weight = weights[row][column], &slope = slopes[row][column];
            Mask::Score score =
                mask.apply(arithmetic.scale(weight), row, column);
            Value centered = arithmetic.subtract(
                score.value, statistics.get(step.stage, row, column).lse);
            weight = builder.select(score.isVisible, centered, hidden);
            slope = builder.select(score.isVisible, slope, zero);
          });
        });
  }

  static void forEachScore(const WarpTile &tile,
                           function_ref<void(int64_t, int64_t)> body) {
    for (int64_t column : llvm::seq(tile.getOwnColumns()))
      for (int64_t row : llvm::seq(tile.getOwnRows()))
        body(row, column);
  }

  Block &block;
  const Tiling &tiling;
  Device &device;
  KernelBuilder &builder;
  ordered::AttentionBackwardOp op;
  ArrayRef<Gradient> gradients;
  /// dV does not, and LLVM then drops what is computed of them.
  bool needsSlopes;
  Arithmetic arithmetic;
  Drops drops;
  std::unique_ptr<Sweep> sweep;
  const Statistics &statistics;
  SmallVector<WarpTile, 2> sums;
};

} // namespace

/// Launches as few kernels as give `gradients`.
static Launched launch(const Site &site, ordered::AttentionBackwardOp op,
                       const Problem &problem, Scratch scratch,
                       ArrayRef<Gradient> gradients) {
  bool ownsQueries = gradients.front() == kQuery;
  Tiling tiling(site, problem,
                ownsQueries ? Tiling::QueryGradient
                            : Tiling::KeyAndValueGradients);
  auto launchOne = [&](ArrayRef<Gradient> some) {
    return [&, some] { return launch(site, op, problem, scratch, some); };
  };
  // dK and dV share a kernel unless they have slices, whose numbers may differ.
  if (gradients.size() > 1 && (ownsQueries || tiling.hasSlices))
    return site.inSequence(
        {launchOne(gradients.take_front()), launchOne(gradients.drop_front())});

  Block block(site, ownsQueries ? "attention_dq" : "attention_dkv", problem,
              tiling, scratch, [&](KernelScope &scope) -> Integer {
                if (!tiling.hasSlices)
                  return 1;
                Value result = op.getResult(gradients.front());
                return divideUp(scope.getSizes(result).back(),
                                getSlice(tiling, gradients.front()));
              });
  return block.launch([&] { Backward(block, op, gradients).emit(); });
}

} // namespace attention

Launched emit(const Site &site, ordered::AttentionBackwardOp op) {
  using namespace attention;
  SmallVector<Gradient> wanted;
  for (Gradient gradient : {kQuery, kKey, kValue})
    if (llvm::any_of(site.host.scope.getKernel().getOutputs(),
                     [&](auto &output) { return output.space == gradient; }))
      wanted.push_back(gradient);
  Problem problem(op, op.getGradient());
  return withScratch(site, problem, [&](Scratch scratch) {
    return launch(site, op, problem, scratch, wanted);
  });
}

} // namespace halfulp::nvvm
