// Hopper's sweep. One warp fills a ring of stages by TMA, and warpgroups of 64
// owned rows multiply them by `wgmma`, with the weights in registers. No
// barrier joins the groups, so one multiplies while the other takes
// exponentials.

#include "../Hopper/FactorMap.h"
#include "../Hopper/Products.h"
#include "../Hopper/Ring.h"
#include "../Hopper/Roles.h"
#include "../Hopper/Staging.h"
#include "Sweep.h"

#include <deque>

using namespace mlir;
using namespace halfulp::nvvm::hopper;

namespace halfulp::nvvm::attention {

/// Two heads of 128 take half of the shared memory in these, and the owned rows
/// and the staging the rest.
static constexpr int64_t kStages = 3;

namespace {
class GroupSweep : public Sweep {
public:
  GroupSweep(Block &block, Factors ownedFactors, Factors otherFactors)
      : Sweep(block),
        owned(createSource(ownedFactors, tiling.getOwnedRows(), 1)),
        others(createSource(otherFactors, tiling.stepRows, kStages)),
        staging(device, tiling.warps, Staging::kPartColumns) {}

  void run(ArrayRef<Values *> state, function_ref<void(const Step &)> visit,
           function_ref<void()> finish) override {
    Mbarriers::publish(device, /*ranks=*/1);
    auto copy = [&] {
      fill(owned, block.firstOwned);
      forEachStep({}, [&](Integer first, Integer end) {
        if (statistics)
          statistics->prefetch(first, end);
        others.ring.awaitEmpty();
        if (statistics)
          statistics->deliver(others.ring.getStage());
        device.synchronizeWarp();
        fill(others, first);
      });
    };
    auto compute = [&] {
      groupRow = getUniformWarp(device) / kGroupWarps * kGroupRows;
      if (statistics)
        statistics->loadOwned();
      owned.ring.awaitFull();
      forEachStep(state, [&](Integer first, Integer) {
        MaskSummary::Cell tile = classify(first);
        others.ring.awaitFull();
        Step step = {first, others.ring.getStage(), tile.isPlain};
        device.branch(tile.isVisible, state, [&] { visit(step); }, [] {});
        device.synchronizeWarp();
        others.ring.release(step.stage);
      });
      finish();
    };
    specialize(device, /*findsMuch=*/statistics || block.summary,
               others.ring.cursor, copy, compute);
  }

  std::vector<WarpTile> multiply() override {
    std::vector<WarpTile> tiles(owned.maps.size(),
                                block.createTile(tiling.stepRows));
    Products products(device);
    for (auto [side, tile] : llvm::enumerate(tiles))
      products.add(tile, owned.maps[side].tile.from(groupRow, 0),
                   getOthers(side).transpose(),
                   /*continues=*/false);
    products.start();
    awaitProducts(device, 0, llvm::to_vector(llvm::make_pointer_range(tiles)));
    return tiles;
  }

  void update(ArrayRef<Update> updates) override {
    Products products(device);
    SmallVector<WarpTile *> sums;
    for (const Update &each : updates) {
      products.add(each.sums, each.weights, getOthers(each.others));
      sums.push_back(&each.sums);
    }
    products.start();
    awaitProducts(device, 0, sums);
  }

  void store(const WarpTile &sums, Value result, Integer firstColumn) override {
    staging.finish(sums, {device.scope, result, block.head}, block.firstOwned,
                   firstColumn);
  }

private:
  /// Tensors whose rows are copied together, by their `Side`.
  struct Source {
    Values tensors;
    std::deque<FactorMap> maps;
    Ring ring;
  };

  Source createSource(Factors factors, int64_t rows, int64_t stages) {
    Values tensors = {factors.scoring};
    if (factors.weighing)
      tensors.push_back(factors.weighing);
    std::deque<FactorMap> maps;
    for (auto [side, tensor] : llvm::enumerate(tensors))
      maps.emplace_back(device, tensor, rows, getSlice(static_cast<Side>(side)),
                        stages);
    return {tensors, std::move(maps), {device, stages, tiling.warps}};
  }

  int64_t getStages() const override { return kStages; }
  SharedTile getOthers(size_t side) const {
    return others.maps[side].tile.inStage(others.ring.getStage());
  }

  void fill(const Source &source, Integer row) {
    int64_t bytes = 0;
    for (const FactorMap &map : source.maps)
      bytes += map.tile.getBytes();
    inOneLane(device, [&] {
      Value barrier = source.ring.announce(bytes);
      for (auto [tensor, map] : llvm::zip_equal(source.tensors, source.maps))
        map.copy(source.ring.getStage(),
                 map.locate({device.scope, tensor, block.head}), row, 0,
                 barrier);
    });
  }

  /// Both roles take the same steps, each of which has a stage.
  void forEachStep(ArrayRef<Values *> given,
                   function_ref<void(Integer, Integer end)> visit) {
    SmallVector<Values *> state(given);
    state.push_back(&others.ring.cursor);
    Range range = findRange();
    device.loop(range.begin, range.end, tiling.stepRows, state,
                [&](Integer first) {
                  Value needed = isNeeded(first);
                  auto step = [&] {
                    visit(first, range.end);
                    others.ring.advance();
                  };
                  device.branch(needed ? device.any(needed) : Value(), state,
                                step, [] {});
                });
  }

  Source owned, others;
  Staging staging;
  Integer groupRow;
};
} // namespace

std::unique_ptr<Sweep> createGroupSweep(Block &block, Sweep::Factors owned,
                                        Sweep::Factors others) {
  return std::make_unique<GroupSweep>(block, owned, others);
}

} // namespace halfulp::nvvm::attention
