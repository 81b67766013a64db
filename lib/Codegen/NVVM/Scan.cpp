// A scan keeps its order (N10): blocks of 32 terms are combined in sequence,
// and so are the carries between them.

#include "Emitters.h"
#include "PaddedTile.h"
#include "Traffic.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 128;
static_assert(kScanBlock == PaddedTile::kSide);

static Value combine(Device &device, ordered::ScanOp op, Value lhs, Value rhs) {
  return ordered::combine(device.builder, device.builder.getLoc(),
                          op.getCombiner(), lhs, rhs);
}

static Value getIdentity(Device &device, ordered::ScanOp op,
                         int64_t width = 1) {
  return device.builder.constant(
      ordered::getIdentity(op.getCombiner(), op.getType().getElementType()),
      width);
}

/// Across rows, each thread scans a vector of columns from end to end.
static Launched emitAcrossRows(const Site &site, ordered::ScanOp op,
                               int64_t width) {
  Device device(site, "scan", kThreads);
  std::optional<unsigned> columns = codegen::getColumnDimension(op);
  auto getLines = [&](KernelScope &scope) {
    Integers lines = scope.getSizes(op);
    lines[op.getDimension()] = 1;
    if (columns)
      lines[*columns] = lines[*columns] / width;
    return lines;
  };
  device.spreadItems(getLines, [&](ArrayRef<Integer> line) {
    Position position(line);
    if (columns)
      position[*columns] =
          Coordinate::consecutive(line[*columns] * width, width);
    Integer count = device.scope.getSizes(op)[op.getDimension()];
    Value identity = getIdentity(device, op, width);
    Values last = {identity};
    device.loop(0, count, kScanBlock, &last, [&](Integer begin) {
      Value carry = last[0];
      Values partial = {identity};
      Integer end = min(begin + kScanBlock, count);
      device.loop(begin, end, 1, {&partial, &last}, [&](Integer step) {
        position[op.getDimension()] = op.getReverse() ? count - 1 - step : step;
        Elements elements(device.scope, width);
        partial[0] = combine(device, op, partial[0],
                             elements.read(op.getInput(), position));
        last[0] = combine(device, op, carry, partial[0]);
        elements.finish(op, last[0], position);
      });
    });
  });
  return device.launch();
}

/// Scans `tile` in place. Each thread has a line, which is a block of terms,
/// and `blocks` neighbours have one row's. Returns the carry after them.
static Value scanTile(Device &device, ordered::ScanOp op,
                      const PaddedTile &tile, Integer blocks, Value carry) {
  KernelBuilder &builder = device.builder;
  Values partials;
  Value partial = getIdentity(device, op);
  for (int64_t place : llvm::seq(kScanBlock)) {
    partial = combine(device, op, partial, tile.load(device.thread, place));
    partials.push_back(partial);
  }
  tile.store(partial, device.thread, kScanBlock);
  device.synchronize();

  // Each thread follows the whole chain of carries, and keeps its own.
  Integer own = device.thread & (blocks - 1);
  Values running = {carry}, kept = {carry};
  device.loop(0, blocks, 1, {&running, &kept}, [&](Integer block) {
    kept[0] = builder.select(builder.equal(block, own), running[0], kept[0]);
    running[0] = combine(device, op, running[0],
                         tile.load(device.thread - own + block, kScanBlock));
  });
  for (int64_t place : llvm::seq(kScanBlock))
    tile.store(combine(device, op, kept[0], partials[place]), device.thread,
               place);
  return running[0];
}

/// Along rows, a block of threads takes 128 blocks of terms at a time, of one
/// row or of several. They pass through shared memory to be coalesced.
static Launched emitAlongRows(const Site &site, ordered::ScanOp op,
                              int64_t width) {
  Device device(site, "scan", kThreads);
  KernelBuilder &builder = device.builder;
  KernelScope &host = site.host.scope;
  Integer hostBits = countBits(
      min(max(host.getColumns(op) - 1, 0) / kScanBlock, kThreads - 1));
  Integer block = device.spreadBlocks(
      {divideUp(host.getRows(op), Integer(kThreads) >> hostBits)})[0];
  Integer bits = device.pass(hostBits), blocks = Integer(1) << bits;
  Integer rows = device.scope.getRows(op), count = device.scope.getColumns(op);
  PaddedTile tile(device, op.getType().getElementType(), kThreads);
  PaddedTile::Step direction =
      op.getReverse() ? PaddedTile::kBack : PaddedTile::kAlong;

  // Gives `body` each of the thread's vectors: its line in the tile, its row,
  // and its first term.
  int64_t perLine = kScanBlock / width, linesAtOnce = kThreads / perLine;
  Integer along = device.thread % perLine * width;
  Integer place = op.getReverse() ? along + (width - 1) : along;
  auto forEachVector = [&](Integer begin, int64_t batch, auto body) {
    builder.loop(0, kThreads, linesAtOnce * batch, [&](Integer first) {
      for (int64_t ahead : llvm::seq(batch)) {
        Integer line = first + ahead * linesAtOnce + device.thread / perLine;
        body(line, (block * kThreads + line) >> bits,
             begin + (line & (blocks - 1)) * kScanBlock + along);
      }
    });
  };
  auto getColumn = [&](Integer term) {
    return op.getReverse() ? count - width - term : term;
  };

  Values carry = {getIdentity(device, op)};
  device.loop(0, count, blocks * kScanBlock, &carry, [&](Integer begin) {
    // Terms past an end repeat others, and reach no result that is stored.
    forEachVector(begin, 4, [&](Integer line, Integer row, Integer term) {
      Value terms = Elements(device.scope, width)
                        .read(op.getInput(), min(row, rows - 1),
                              getColumn(min(term, count - width)));
      tile.store(terms, line, place, direction);
    });
    device.synchronize();
    carry[0] = scanTile(device, op, tile, blocks, carry[0]);
    device.synchronize();
    forEachVector(begin, 1, [&](Integer line, Integer row, Integer term) {
      Value hasRow = builder.less(row, rows);
      builder.when(builder.both(hasRow, builder.less(term, count)), [&] {
        Elements(device.scope, width)
            .finish(op, tile.load(line, place, width, direction), row,
                    getColumn(term));
      });
    });
  });
  return device.launch();
}

Launched emit(const Site &site, ordered::ScanOp op) {
  return Traffic::choose(
      site, {op.getResult()},
      [&](KernelScope &, Elements &elements, Integer row, Integer column) {
        elements.finish(op, elements.read(op.getInput(), row, column), row,
                        column);
      },
      [&](const Site &variant, const Traffic &traffic) {
        return codegen::getColumnDimension(op) == op.getDimension()
                   ? emitAlongRows(variant, op, traffic.width)
                   : emitAcrossRows(variant, op, traffic.width);
      });
}

} // namespace halfulp::nvvm
