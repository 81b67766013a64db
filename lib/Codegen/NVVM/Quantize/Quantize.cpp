// The launches of `ordered.quantize`. The first has a block for each tile. If
// the op measures, each leaves its `amax` in scratch, and a second launch has a
// block for each matrix or group.

#include "../Emitters.h"
#include "../WarpGroups.h"
#include "Block.h"
#include "CopyWriter.h"
#include "Maxima.h"

using namespace mlir;

namespace halfulp::nvvm {

using namespace quantize;

static constexpr int64_t kFoldThreads = 256;

namespace {

/// Tiles are numbered by *bands* of rows, and within a band by columns.
struct Launches {
  Integer countBands(KernelScope &scope) const;
  Integer countAcross(KernelScope &scope) const;
  Integer getFirstBand(const codegen::Group &group) const;

  Launched emitTiles(ValueRange hostPartials) const;
  void emitTile(Device &device, const Place &place, Integer number,
                ValueRange partials) const;
  void emitGroupTile(Device &device, Integer band, Integer across,
                     ValueRange partials) const;
  Launched emitFold(ValueRange hostPartials, ValueRange results) const;

  const Site &site;
  mutable ordered::QuantizeOp op;
  const Tiling &tiling;
  const Traffic &traffic;
};

} // namespace

/// One more than any groups need, so that the spare ones cover what the groups
/// leave of the column copy.
Integer Launches::countBands(KernelScope &scope) const {
  if (op.getGroupSizes())
    return codegen::Groups(scope, op).boundTiles(tiling.sides[kRows]) + 1;
  return divideUp(Sizes(scope, op).rows, tiling.sides[kRows]);
}

Integer Launches::countAcross(KernelScope &scope) const {
  return divideUp(Sizes(scope, op).columns, tiling.sides[kColumns]);
}

/// Where a group's partials start. That leaves gaps, but needs no count of the
/// tiles before it.
Integer Launches::getFirstBand(const codegen::Group &group) const {
  return group.first / tiling.sides[kRows] + group.index;
}

void Launches::emitTile(Device &device, const Place &place, Integer number,
                        ValueRange partials) const {
  Values maxima = quantizeTile(device, op, tiling, traffic, place);
  for (auto [amax, memory] : llvm::zip_equal(maxima, partials))
    storeLargest(device, amax, memory, number);
}

void Launches::emitGroupTile(Device &device, Integer band, Integer across,
                             ValueRange partials) const {
  KernelBuilder &builder = device.builder;
  WarpGroups groups(device, op);
  builder.when(builder.equal(band | across | device.thread, 0),
               [&] { groups.check(); });
  codegen::GroupTile tile = groups.findTile(band, tiling.sides[kRows]);
  Integer columns = Sizes(device.scope, op).columns;
  Place place = {.batch = std::nullopt,
                 .spans = {Span{tile.first, tile.size},
                           tiling.cut(kColumns, columns, across)},
                 .each = {tile.group.index},
                 .firstTerm = tile.group.paddedFirst +
                              tile.number * tiling.sides[kRows]};
  Value hasColumns = builder.less(0, columns);
  builder.when(builder.both(hasColumns, builder.less(0, tile.size)), [&] {
    Integer own = getFirstBand(tile.group) + tile.number;
    emitTile(device, place, own * countAcross(device.scope) + across, partials);
  });
  if (!op.getColumns())
    return;

  Value isSpare = builder.equal(tile.group.index, groups.getCount());
  builder.when(builder.both(hasColumns, isSpare), [&] {
    ordered::QuantizeOp::Copy copy = op.getCopies().back();
    Integer terms = device.scope.getSizes(copy.data).back() *
                    copy.quantizer.getTermsPerByte();
    place.spans[kRows].size = max(terms - place.firstTerm, 0);
    CopyWriter(device, tiling, place, copy).clear();
  });
}

Launched Launches::emitTiles(ValueRange hostPartials) const {
  Device device(site, op.getCopies().empty() ? "measure" : "quantize",
                tiling.threads);
  Values partials = llvm::map_to_vector(
      hostPartials, [&](Value memory) { return device.pass(memory); });
  // Group sizes are checked even if there are no columns.
  Integers block = device.spreadBlocks([&](KernelScope &scope) -> Integers {
    Integer across = countAcross(scope);
    return {Sizes(scope, op).matrices, countBands(scope),
            op.getGroupSizes() ? max(across, 1) : across};
  });
  Integer matrix = block[0], band = block[1], across = block[2];
  if (op.getGroupSizes()) {
    emitGroupTile(device, band, across, partials);
  } else {
    Sizes sizes(device.scope, op);
    Place place;
    place.spans = {tiling.cut(kRows, sizes.rows, band),
                   tiling.cut(kColumns, sizes.columns, across)};
    place.firstTerm = place.spans[kRows].first;
    if (op.getInput().getType().getRank() == 3)
      place.each = {*(place.batch = matrix)};
    Integer own = matrix * countBands(device.scope) + band;
    emitTile(device, place, own * countAcross(device.scope) + across, partials);
  }
  device.keepLoopsRolled();
  return device.launch();
}

Launched Launches::emitFold(ValueRange hostPartials, ValueRange results) const {
  Device device(site, "measure_fold", kFoldThreads);
  KernelBuilder &builder = device.builder;
  KernelScope &scope = device.scope;
  Integer each = device.spreadBlocks([&](KernelScope &at) -> Integers {
    return {product(at.getSizes(results.front()))};
  })[0];
  Integer bands = countBands(scope), first = each * bands;
  if (op.getGroupSizes()) {
    codegen::Group group = WarpGroups(device, op).get(each);
    bands = divideUp(group.size, tiling.sides[kRows]);
    first = getFirstBand(group);
  }

  Type f32 = builder.getF32Type();
  Values maxima(results.size(), builder.constant(f32, 0));
  Integer across = countAcross(scope);
  device.loop(
      first * across + device.thread, (first + bands) * across, kFoldThreads,
      &maxima, [&](Integer tile) {
        for (auto [amax, memory] : llvm::zip_equal(maxima, hostPartials))
          amax = getLarger(device, amax,
                           builder.load(f32, device.pass(memory), tile));
      });
  for (auto [amax, result] : llvm::zip_equal(maxima, results))
    storeLargest(device, amax, scope.getBuffer(getDestination(scope, result)),
                 each);
  return device.launch();
}

static Launched emitLaunches(const Launches &launches) {
  Values results;
  for (Value amax : {launches.op.getAmax(), launches.op.getTransformedAmax()})
    if (amax)
      results.push_back(amax);
  if (results.empty())
    return launches.emitTiles({});

  const Site &site = launches.site;
  KernelScope &host = site.host.scope;
  Integer tiles = Sizes(host, launches.op).matrices *
                  launches.countBands(host) * launches.countAcross(host);
  return site.withScratch(
      Integers(results.size(), tiles * sizeof(float)),
      [&](ValueRange partials) {
        return site.inSequence(
            {[&] { return launches.emitTiles(partials); },
             [&] { return launches.emitFold(partials, results); }});
      });
}

Launched emit(const Site &site, ordered::QuantizeOp op) {
  Tiling tiling = Tiling::choose(site.host.scope, op);
  Value input = op.getInput();
  auto visit = [&](KernelScope &scope, Elements &elements, Integer line,
                   Integer first) {
    Position position(scope.getSizes(input).size(), line);
    position.end()[tiling.along == kRows ? -2 : -1] =
        Coordinate::consecutive(first, first.getAlignment());
    elements.read(input, position);
  };
  return Traffic::choose(
      site, tiling.along == kColumns ? ArrayRef(input) : ArrayRef<Value>(),
      visit, [&](const Site &variant, const Traffic &traffic) {
        return emitLaunches({variant, op, tiling, traffic});
      });
}

} // namespace halfulp::nvvm
