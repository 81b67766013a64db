// A block takes one segment of one tile, and stores its sums as *partials*. A
// second launch adds them in ascending order (N10), and runs the fused ops.
//
// The segments go in *rounds* of a few blocks for each multiprocessor. That
// bounds the partials whatever the terms, and to about what L2 holds.

#include "Split.h"

#include "../Epilogue.h"
#include "MainLoop.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

/// Two waves, of two blocks each.
static constexpr int64_t kBlocksPerMultiprocessor = 4;
static constexpr int64_t kSumThreads = 128;

namespace {
class Split {
public:
  Split(const Site &site, ordered::ContractOp op)
      : site(site), op(op), sum(op.getType().getElementType()),
        segment(static_cast<int64_t>(op.getSegment())),
        tiling(site, op, Tiling::Size::Large, Tiling::Segments::One) {}

  Launched emit() {
    KernelScope &scope = site.host.scope;
    Integer segments = countSegments(scope);
    Integer blocks = site.host.services.getThreads() * kBlocksPerMultiprocessor;
    Integer perRound =
        min(max(blocks / product(tiling.getGrid(scope, op)), 1), segments);
    Integer bytes = product(getPaddedSizes(scope)) * getByteWidth(sum);
    return site.withScratch({bytes * perRound, bytes}, [&](ValueRange buffers) {
      return site.repeat(divideUp(segments, perRound), [&](Integer number) {
        Integer first = number * perRound;
        Round round = {first, min(segments - first, perRound), buffers[0],
                       buffers[1]};
        return site.inSequence({[&] { return emitPartials(round); },
                                [&] { return emitSum(round); }});
      });
    });
  }

private:
  /// On the host.
  struct Round {
    Integer first, segments;
    /// A matrix for each segment, and one for the sum of the earlier rounds.
    Value partials, totals;
  };

  Integer countSegments(const KernelScope &scope) {
    return divideUp(scope.getSizes(op.getLhs()).back(), segment);
  }

  /// Partials are whole tiles, so that storing them takes no tests.
  Integers getPaddedSizes(KernelScope &scope) {
    Integers sizes = tiling.getGrid(scope, op);
    sizes.end()[-2] = sizes.end()[-2] * tiling.rows;
    sizes.back() = sizes.back() * tiling.columns;
    return sizes;
  }

  Launched emitPartials(const Round &round) {
    Device device(site, "contract_partials", tiling.getThreads());
    KernelBuilder &builder = device.builder;
    // A segment's tiles run together, since they share their factors.
    Integers grid = tiling.getGrid(site.host.scope, op);
    grid.insert(grid.begin(), round.segments);
    Integers block = device.spreadBlocks(grid);
    Assignment work(device.scope, op, tiling, ArrayRef(block).drop_front());
    work.begin = (device.pass(round.first) + block.front()) * segment;
    work.end = work.begin + min(work.end - work.begin, segment);
    WarpTile chain = MainLoop(device, op, tiling, work).run();

    // A quad's pairs fill a sector, so they need not go through shared memory.
    Integers sizes = getPaddedSizes(device.scope);
    Position position = work.result.locate(
        work.row + chain.getThreadRow(), work.column + chain.getThreadColumn());
    Value own =
        builder.advance(device.pass(round.partials), sum,
                        block.front() * product(sizes) +
                            linearize(builder, position, sizes).getBase());
    for (int64_t row : llvm::seq(chain.getOwnRows())) {
      Value line =
          builder.advance(own, sum, WarpTile::getRowOffset(row) * sizes.back());
      for (int64_t column = 0; column < chain.getOwnColumns();
           column += WarpTile::kPair)
        builder.store(device.pack(chain[row].slice(column, WarpTile::kPair)),
                      line, WarpTile::getColumnOffset(column));
    }
    return device.launch();
  }

  Launched emitSum(const Round &round) {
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
          [&] {
            Elements(device.scope, width).finish(op, total[0], position);
          });
    });
    return device.launch();
  }

  const Site &site;
  ordered::ContractOp op;
  Type sum;
  int64_t segment;
  Tiling tiling;
};
} // namespace

Launched emitSplit(const Site &site, ordered::ContractOp op) {
  return Split(site, op).emit();
}

} // namespace halfulp::nvvm::contract
