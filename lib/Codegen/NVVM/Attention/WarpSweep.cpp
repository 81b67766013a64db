// All warps copy the next stage by `cp.async`, and the block waits once a step.

#include "../Epilogue.h"
#include "Panel.h"
#include "Sweep.h"

#include <deque>

using namespace mlir;

namespace halfulp::nvvm::attention {

static constexpr int64_t kStages = 2;

namespace {
class WarpSweep : public Sweep {
public:
  WarpSweep(Block &block, Factors ownedFactors, Factors otherFactors)
      : Sweep(block) {
    auto add = [&](std::deque<Panel> &panels, Factors factors, int64_t rows,
                   int64_t stages) {
      panels.emplace_back(device, factors.scoring, block.head, rows,
                          tiling.depth, stages);
      if (factors.weighing)
        panels.emplace_back(device, factors.weighing, block.head, rows,
                            tiling.width, stages);
    };
    add(owned, ownedFactors, tiling.getOwnedRows(), 1);
    add(others, otherFactors, tiling.stepRows, kStages);
  }

  void run(ArrayRef<Values *> state, function_ref<void(const Step &)> visit,
           function_ref<void()> finish) override {
    if (statistics)
      statistics->loadOwned();
    for (Panel &panel : owned) {
      panel.prefetch(0, block.firstOwned);
      panel.moveTo(0, block.firstOwned);
    }
    commitCopies(device);
    Range range = findRange();
    prefetch(range.begin, range.end);
    if (statistics)
      statistics->deliver(getStage(range.begin));
    if (tiling.holdsOwned) {
      awaitCopies(device, 1);
      device.synchronize();
      for (Panel &panel : owned)
        panel.hold(block.createTile(tiling.stepRows));
    }

    device.loop(
        range.begin, range.end, tiling.stepRows, state, [&](Integer first) {
          MaskSummary::Cell tile = classify(first);
          // After this the stage has arrived, and no warp still reads the
          // other.
          awaitCopies(device, 0);
          device.synchronize();
          Integer next = first + tiling.stepRows;
          prefetch(next, range.end);
          Step step = {first, getStage(first), tile.isPlain};
          for (Panel &panel : others)
            panel.moveTo(step.stage, first);
          device.branch(tile.isVisible, state, [&] { visit(step); }, [] {});
          if (statistics)
            statistics->deliver(getStage(next));
        });
    // With no step, nothing has waited for the owned rows yet.
    awaitCopies(device, 0);
    finish();
  }

  std::vector<WarpTile> multiply() override {
    std::vector<WarpTile> products(owned.size(),
                                   block.createTile(tiling.stepRows));
    for (auto [side, product] : llvm::enumerate(products))
      owned[side].multiplyTransposed(others[side], product);
    return products;
  }

  void update(ArrayRef<Update> updates) override {
    for (const Update &each : updates)
      each.sums.addProduct(each.weights,
                           others[each.others].getSlice(each.firstColumn));
  }

  void store(const WarpTile &sums, Value result, Integer firstColumn) override {
    finishTile(device, sums, {device.scope, result, block.head},
               block.firstOwned, firstColumn);
  }

private:
  int64_t getStages() const override { return kStages; }
  Integer getStage(Integer first) const {
    return first / tiling.stepRows % kStages;
  }

  void prefetch(Integer first, Integer end) {
    builder.when(builder.less(first, end), [&] {
      builder.when(isNeeded(first), [&] {
        for (const Panel &panel : others)
          panel.prefetch(getStage(first), first);
      });
    });
    commitCopies(device);
    if (statistics)
      statistics->prefetch(first, end);
  }

  /// By their `Side`.
  std::deque<Panel> owned, others;
};
} // namespace

std::unique_ptr<Sweep> createWarpSweep(Block &block, Sweep::Factors owned,
                                       Sweep::Factors others) {
  return std::make_unique<WarpSweep>(block, owned, others);
}

} // namespace halfulp::nvvm::attention
