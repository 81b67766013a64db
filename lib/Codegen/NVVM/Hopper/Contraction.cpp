#include "Contraction.h"

#include "../Contract/Grouped.h"
#include "../Contract/Split.h"
#include "Pipeline.h"
#include "Roles.h"
#include "Staging.h"
#include "halfulp/Codegen/Common/Digits.h"
#include "halfulp/Codegen/Common/Factors.h"

using namespace mlir;

namespace halfulp::nvvm::hopper {

using contract::Assignment;
using contract::Split;

namespace {
/// A kernel whose clusters deal the tiles among themselves. Both roles go
/// through the same tiles, so they need not tell each other of them.
class Persistent {
public:
  /// With a `round` it stores partials.
  Persistent(const Site &site, Contraction op, const Plan &plan,
             std::optional<int64_t> segment,
             const Split::Round *round = nullptr)
      : op(op), grouped(dyn_cast<ordered::GroupedContractOp>(*op)), plan(plan),
        round(round), device(site,
                             (op->getName().stripDialect() +
                              (round ? "_partials_" : "_") + plan.getName())
                                 .str(),
                             countThreads(Plan::kGroups)),
        builder(device.builder), pipeline(device, op, plan, segment) {
    Integers hostGrid =
        round ? round->getGrid()
              : plan.getClusterTiles().getGrid(site.host.scope, op);
    Integer hostClusters =
        min(product(hostGrid),
            max(site.host.services.getThreads() / plan.ranks, 1));
    block = device.spreadBlocks(hostClusters * plan.ranks).front();
    clusters = device.pass(hostClusters);
    for (Integer size : hostGrid)
      grid.push_back(device.pass(size));
    if (plan.ranks > 1)
      device.formClusters(plan.ranks);
  }

  Launched emit() {
    Value result = op->getResult(0);
    if (!round)
      staging.emplace(device, Plan::kGroups * kGroupWarps, plan.columns,
                      !grouped && Staging::canStoreByTma(device.scope, result)
                          ? result
                          : Value());
    if (plan.takesTurns)
      turns.emplace(device, Plan::kGroups, kGroupWarps);
    Mbarriers::publish(device, plan.ranks);
    if (grouped)
      contract::checkGroups(device, grouped, block);
    specialize(
        device, /*findsMuch=*/grouped != nullptr, pipeline.ring.cursor,
        [&] { copy(); }, [&] { compute(); });
    device.keepLoopsRolled();
    return device.launch();
  }

private:
  struct Tile {
    /// Its place in the grid, and among this block's tiles.
    Integers point;
    Integer turn;
    Assignment work;
    /// Null if it certainly does. A spare tile has no terms.
    Value exists = {};
    Epilogue::Complete complete = {};
  };

  void forEachTile(function_ref<void(const Tile &)> visit) {
    Values turn = {builder.get(0)};
    device.loop(
        block / plan.ranks, product(grid), clusters,
        {&pipeline.ring.cursor, &turn}, [&](Integer number) {
          Integers point = device.findPoint(number, grid);
          Integer now(builder, turn[0]);
          turn[0] = builder.get(now + 1);
          if (grouped) {
            contract::GroupWork found(device, grouped, plan, point);
            Assignment work = found.work;
            work.end = {builder,
                        builder.select(found.exists, builder.get(work.end),
                                       builder.get(work.begin))};
            return visit({point, now, work, found.exists, found});
          }
          Assignment work = round ? round->assign(device, point)
                                  : Assignment(device.scope, op,
                                               plan.getClusterTiles(), point);
          work.row = work.row + block % plan.ranks * plan.rows;
          visit({point, now, work});
        });
  }

  void copy() {
    forEachTile([&](const Tile &tile) {
      pipeline.fill(tile.work, block % plan.ranks);
    });
    if (plan.ranks > 1)
      pipeline.ring.drain();
  }

  void compute() {
    Integer warp = getUniformWarp(device), group = warp / kGroupWarps;
    forEachTile([&](const Tile &tile) {
      if (!turns)
        return finish(tile, pipeline.multiply(tile.work, warp, [] {}));
      auto takeTurn = [&] {
        // The first turn of the first group waits for nothing.
        turns->wait(group, (tile.turn + 3) / 2 % 2);
        finish(tile, pipeline.multiply(tile.work, warp,
                                       [&] { turns->arrive(group ^ 1); }));
      };
      device.branch(builder.equal(tile.turn % Plan::kGroups, group),
                    &pipeline.ring.cursor, takeTurn,
                    [&] { pipeline.skip(tile.work); });
    });
    if (staging)
      staging->awaitStores();
  }

  void finish(const Tile &tile, const Pipeline::Sums &sums) {
    const Assignment &work = tile.work;
    if (round) {
      for (const WarpTile &part : sums)
        round->store(device, tile.point, work, part);
      return;
    }
    builder.when(tile.exists, [&] {
      staging->finish(sums, work.result, work.row, work.column, tile.complete);
    });
  }

  Contraction op;
  ordered::GroupedContractOp grouped;
  const Plan &plan;
  const Split::Round *round;
  Device device;
  KernelBuilder &builder;
  Pipeline pipeline;
  std::optional<Staging> staging;
  /// For each warpgroup, a barrier at which the other lets it multiply.
  std::optional<Mbarriers> turns;
  Integer block, clusters;
  Integers grid;
};
} // namespace

static Launched emitPlan(const Site &site, Contraction op, const Plan &plan,
                         std::optional<int64_t> segment) {
  if (plan.isSplit)
    return Split(site, cast<ordered::ContractOp>(*op), plan.getClusterTiles())
        .emit([&](const Split::Round &round) {
          return Persistent(site, op, plan, std::nullopt, &round).emit();
        });
  return chooseByOutputAlignment(
      site, op->getResult(0), [&](const Site &aligned) {
        return Persistent(aligned, op, plan, segment).emit();
      });
}

/// Runs the plan whose number is `chosen`.
static Launched emitChosen(const Site &site, Contraction op,
                           ArrayRef<Plan> plans, std::optional<int64_t> segment,
                           Integer chosen) {
  auto emitLast = [&] { return emitPlan(site, op, plans.back(), segment); };
  if (plans.size() == 1)
    return emitLast();
  return site.choose(
      site.host.scope.getBuilder().equal(chosen, std::ssize(plans) - 1),
      emitLast,
      [&] { return emitChosen(site, op, plans.drop_back(), segment, chosen); });
}

bool takes(const Site &site, Contraction op) {
  Type element = getElementTypeOrSelf(op.getLhs());
  if (site.chip != Chip::Sm90a ||
      !WarpTile::usesTensorCores(element, getElementTypeOrSelf(op.getRhs()),
                                 getElementTypeOrSelf(op->getResult(0))))
    return false;
  auto isCopied = [](Value factor) {
    return !codegen::isDecoded(factor) && !codegen::hasDigits(factor) &&
           FactorMap::canMap(factor);
  };
  return codegen::isFp8(element) ||
         (!op.getChained() && isCopied(op.getLhs()) && isCopied(op.getRhs()));
}

Launched emitContraction(const Site &site, Contraction op,
                         std::optional<int64_t> segment) {
  if (codegen::isFp8(getElementTypeOrSelf(op.getLhs())) &&
      !codegen::startsSumsAt(op, kVectorBytes))
    return op->emitOpError(
        "has groups of FP8 terms that may start anywhere; sm_90a "
        "needs a `multiple` of 16");
  if (!FactorMap::canMap(op.getLhs()) || !FactorMap::canMap(op.getRhs()))
    return op->emitOpError(
        "has a constant FP8 factor; on sm_90a, make it an argument");
  CostModel model(site, op, segment);
  SmallVector<Plan> plans = model.choosePlans();
  Integer guess = model.findCheapest(plans);
  if (!site.tunes)
    return emitChosen(site, op, plans, segment, guess);
  codegen::Services &services = site.host.services;
  int64_t number = llvm::range_size(site.functions);
  return site.repeat(
      services.beginSearch(number, std::ssize(plans), guess, model.getSizes()),
      [&](Integer) {
        return emitChosen(site, op, plans, segment,
                          model.admit(plans, services.nextCandidate(), guess));
      });
}

} // namespace halfulp::nvvm::hopper
