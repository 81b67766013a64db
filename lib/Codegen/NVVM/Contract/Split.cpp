#include "Split.h"

#include "../Epilogue.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

static constexpr int64_t kSumThreads = 128;

Split::Split(const Site &site, ordered::ContractOp op, Tiles tiles)
    : site(site), op(op), sum(op.getType().getElementType()),
      segment(static_cast<int64_t>(op.getSegment())), tiles(tiles) {}

Launched Split::emit(function_ref<Launched(const Round &)> emitPartials) const {
  KernelScope &scope = site.host.scope;
  Integer segments = countSegments(scope);
  Integer most = site.host.services.getThreads() * kTilesPerMultiprocessor;
  Integer perRound =
      min(max(most / product(tiles.getGrid(scope, op)), 1), segments);
  Integer bytes = product(getPaddedSizes(scope)) * getByteWidth(sum);
  return site.withScratch({bytes * perRound, bytes}, [&](ValueRange buffers) {
    // With no terms, one round of no segments still writes the result.
    return site.repeat(
        max(divideUp(segments, perRound), 1), [&](Integer number) {
          Integer first = number * perRound;
          Round round = {*this, first, min(segments - first, perRound),
                         buffers[0], buffers[1]};
          return site.inSequence({[&] { return emitPartials(round); },
                                  [&] { return emitSum(round); }});
        });
  });
}

Integer Split::countSegments(const KernelScope &scope) const {
  return divideUp(scope.getSizes(op.getLhs()).back(), segment);
}

/// Partials are whole tiles, so that storing them takes no tests.
Integers Split::getPaddedSizes(KernelScope &scope) const {
  Integers sizes = tiles.getGrid(scope, op);
  sizes.end()[-2] = sizes.end()[-2] * tiles.rows;
  sizes.back() = sizes.back() * tiles.columns;
  return sizes;
}

Integers Split::Round::getGrid() const {
  Integers grid = split.tiles.getGrid(split.site.host.scope, split.op);
  grid.insert(grid.begin(), segments);
  return grid;
}

Assignment Split::Round::assign(Device &device, ArrayRef<Integer> point) const {
  Assignment work(device.scope, split.op, split.tiles, point.drop_front());
  work.begin = (device.pass(first) + point.front()) * split.segment;
  work.end = work.begin + min(work.end - work.begin, split.segment);
  return work;
}

void Split::Round::store(Device &device, ArrayRef<Integer> point,
                         const Assignment &work, const WarpTile &sums) const {
  KernelBuilder &builder = device.builder;
  // A quad's pairs fill a sector, so they need not go through shared memory.
  Integers sizes = split.getPaddedSizes(device.scope);
  Position position = work.result.locate(work.row + sums.getThreadRow(),
                                         work.column + sums.getThreadColumn());
  Value own =
      builder.advance(device.pass(partials), split.sum,
                      point.front() * product(sizes) +
                          linearize(builder, position, sizes).getBase());
  for (int64_t row : llvm::seq(sums.getOwnRows())) {
    Value line = builder.advance(own, split.sum,
                                 WarpTile::getRowOffset(row) * sizes.back());
    for (int64_t column = 0; column < sums.getOwnColumns();
         column += WarpTile::kPair)
      builder.store(device.pack(sums[row].slice(column, WarpTile::kPair)), line,
                    WarpTile::getColumnOffset(column));
  }
}

Launched Split::emitSum(const Round &round) const {
  Device device(site, "contract_sum", kSumThreads);
  KernelBuilder &builder = device.builder;
  int64_t width = std::min<int64_t>(chooseOutputWidth(device.scope, op),
                                    kVectorBytes / getByteWidth(sum));
  Integer first = device.pass(round.first);
  Integer segments = device.pass(round.segments);
  Value partials = device.pass(round.partials);
  Value totals = device.pass(round.totals);
  auto getVectors = [&](KernelScope &scope) {
    Integers vectors = scope.getSizes(op);
    vectors.back() = vectors.back() / width;
    return vectors;
  };
  device.spreadItems(getVectors, [&](ArrayRef<Integer> vector) {
    Position position(vector.drop_back());
    position.push_back(Coordinate::consecutive(vector.back() * width, width));
    Integers sizes = getPaddedSizes(device.scope);
    Integer offset = linearize(builder, position, sizes).getBase();
    Integer matrix = product(sizes);

    Values total = {builder.orZero(
        builder.less(0, first), codegen::getLanesType(sum, width),
        [&] { return builder.load(sum, totals, offset, width); })};
    device.loop(0, segments, 1, &total, [&](Integer number) {
      total[0] = arith::AddFOp::create(
          builder, total[0],
          builder.load(sum, partials, number * matrix + offset, width));
    });
    builder.branch(
        builder.less(first + segments, countSegments(device.scope)),
        [&] { builder.store(total[0], totals, offset); },
        [&] { Elements(device.scope, width).finish(op, total[0], position); });
  });
  return device.launch();
}

} // namespace halfulp::nvvm::contract
