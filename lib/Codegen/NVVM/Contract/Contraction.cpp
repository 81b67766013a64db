// A block computes one tile of the result. The host picks the tile, and whether
// to split the terms, so that there are blocks for all multiprocessors.

#include "../Hopper/Contraction.h"
#include "../Emitters.h"
#include "../Epilogue.h"
#include "Grouped.h"
#include "MainLoop.h"
#include "Split.h"
#include "WholeBlocks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

namespace {
class Launches {
public:
  Launches(const Site &site, Contraction op, std::optional<int64_t> segment)
      : site(site), host(site.host.scope.getBuilder()), op(op),
        segment(segment), small(createTiling(Tiling::Size::Small)),
        large(createTiling(Tiling::Size::Large)),
        wide(createTiling(Tiling::Size::Wide)) {}

  Launched emit() {
    Value fits =
        ChunkOffsets::fitWords(site.host.scope, {op.getLhs(), op.getRhs()});
    // From 64 GiB on, one kernel that divides serves all sizes.
    Tiling vast = small;
    vast.isVast = true;
    return site.choose(
        fits, [&] { return emitUsual(); },
        [&] { return emitTiles(site, vast); });
  }

private:
  Launched emitUsual() {
    // Groups take one launch.
    auto whole = dyn_cast<ordered::ContractOp>(*op);
    if (!segment || !whole)
      return emitUnsplit();
    // A split moves its partials twice, so it has to give more blocks than
    // small tiles do.
    Integer terms = site.host.scope.getSizes(op.getLhs()).back();
    Value pays = host.less(countTiles(small),
                           countTiles(large) * divideUp(terms, *segment));
    return site.choose(
        host.createOrFold<arith::AndIOp>(pays, leavesIdle(large)),
        [&] { return emitSplit(whole); }, [&] { return emitUnsplit(); });
  }

  Launched emitSplit(ordered::ContractOp whole) {
    Tiling tiling(site, op, Tiling::Size::Large, Tiling::Segments::One);
    return Split(site, whole, tiling).emit([&](const Split::Round &round) {
      Device device(site, "contract_partials", tiling.getThreads());
      Integers block = device.spreadBlocks(round.getGrid());
      Assignment work = round.assign(device, block);
      round.store(device, block, work,
                  MainLoop(device, op, tiling, work).run());
      return device.launch();
    });
  }

  Tiling createTiling(Tiling::Size size) const {
    return {site, op, size,
            segment ? Tiling::Segments::Several : Tiling::Segments::One};
  }

  Integer countTiles(const Tiling &tiling) const {
    return product(tiling.getGrid(site.host.scope, op));
  }

  /// Whether each multiprocessor gets less than `thirds` of a tile. Where the
  /// tiles are known the usual GPU decides, so that only one way is compiled.
  Value getsLess(const Tiling &tiling, int64_t thirds) const {
    Integer tiles = countTiles(tiling);
    Integer multiprocessors = tiles.getConstant()
                                  ? site.getGpu().multiprocessors
                                  : site.host.services.getThreads();
    return host.less(tiles, multiprocessors * thirds / 3);
  }

  Value leavesIdle(const Tiling &tiling) const { return getsLess(tiling, 2); }

  Launched emitUnsplit() {
    auto emitLarge = [&] {
      return chooseByOutputAlignment(
          site, op->getResult(0),
          [&](const Site &aligned) { return emitTiles(aligned, large); });
    };
    auto emitLargeOrSmall = [&] {
      if (small == large)
        return emitLarge();
      return site.choose(
          leavesIdle(large), [&] { return emitTiles(site, small); }, emitLarge);
    };
    if (wide == large)
      return emitLargeOrSmall();
    // With fewer than two waves, the last one wastes more than is saved.
    return site.choose(getsLess(wide, 6), emitLargeOrSmall,
                       [&] { return emitTiles(site, wide); });
  }

  Launched emitTiles(const Site &where, const Tiling &tiling) {
    Device device(where, op->getName().stripDialect(), tiling.getThreads());
    Integers block = device.spreadBlocks(
        [&](KernelScope &scope) { return tiling.getGrid(scope, op); });
    auto compute = [&](const Assignment &work, Epilogue::Complete complete) {
      WarpTile sums = MainLoop(device, op, tiling, work).run(segment);
      finishTile(device, sums, work.result, work.row, work.column, complete);
    };
    if (auto grouped = dyn_cast<ordered::GroupedContractOp>(*op)) {
      checkGroups(device, grouped, block);
      GroupWork tile(device, grouped, tiling, block);
      device.builder.when(tile.exists, [&] { compute(tile.work, tile); });
    } else {
      compute({device.scope, op, tiling, block}, {});
    }
    return device.launch();
  }

  const Site &site;
  KernelBuilder &host;
  Contraction op;
  /// Unless the terms are known to be one segment.
  std::optional<int64_t> segment;
  Tiling small, large, wide;
};
} // namespace

static Launched emitContraction(const Site &given, Contraction op) {
  Site site = assumeWholeBlocks(given, op);
  auto segment = static_cast<int64_t>(op.getSegment());
  std::optional<int64_t> terms =
      site.host.scope.getSizes(op.getLhs()).back().getConstant();
  bool isOneSegment = terms && *terms <= segment;
  if (!isOneSegment && segment % Tiling::kSegmentUnit)
    return op->emitOpError("has segments of ")
           << segment << " terms; a GPU needs a multiple of "
           << Tiling::kSegmentUnit;
  std::optional<int64_t> several =
      isOneSegment ? std::nullopt : std::optional(segment);
  if (hopper::takes(site, op))
    return hopper::emitContraction(site, op, several);
  return Launches(site, op, several).emit();
}

} // namespace halfulp::nvvm::contract

halfulp::nvvm::Launched halfulp::nvvm::emit(const Site &site,
                                            ordered::ContractOp op) {
  return contract::emitContraction(site, op);
}

halfulp::nvvm::Launched halfulp::nvvm::emit(const Site &site,
                                            ordered::GroupedContractOp op) {
  return contract::emitContraction(site, op);
}
