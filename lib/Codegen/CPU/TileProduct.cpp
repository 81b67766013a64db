#include "TileProduct.h"

#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::cpu {

using Values = KernelBuilder::Values;

static constexpr int64_t kMaxTileRows = 1024;
static constexpr int64_t kMaxTileColumns = 384;
/// Fewer multiply-adds than this are not worth waking a thread for.
static constexpr int64_t kMinTermsPerThread = 1 << 19;

static Integer choose(KernelBuilder &builder, Value condition, Integer onTrue,
                      Integer onFalse) {
  if (onTrue.isSameAs(onFalse))
    return onTrue;
  if (APInt known; matchPattern(condition, m_ConstantInt(&known)))
    return known.isZero() ? onFalse : onTrue;
  Value first = builder.get(onTrue);
  return {builder, builder.select(condition, first, builder.get(onFalse)),
          std::min(onTrue.getAlignment(), onFalse.getAlignment())};
}

/// A low strip stays in the first-level cache from its packing to its last use.
/// One that is turned needs whole cache lines of rows, as scales do.
static int64_t chooseStripRows(ordered::ContractionOpInterface op) {
  Position batch(cast<TensorType>(op.getLhs().getType()).getRank() - 2);
  return Block{op.getLhs(), batch, {}, {}}.hasContiguousRows() &&
                 !op.getChained()
             ? 8
             : 32;
}

TileProduct::TileProduct(KernelScope &scope, const Machine &machine,
                         ordered::ContractionOpInterface op, Integer threads,
                         Integer products, Scratch &scratch)
    : scope(scope), builder(scope.getBuilder()), op(op),
      type(getElementTypeOrSelf(op->getResult(0))), tile(machine, type, 3),
      stripRows(chooseStripRows(op)),
      rows(scope.getSizes(op->getResult(0)).end()[-2]),
      columns(scope.getSizes(op->getResult(0)).back()),
      depth(scope.getSizes(op.getLhs()).back()) {
  chooseTile(threads, products);
  // One more vector keeps the left strip's rows in different cache sets.
  int64_t longest = std::min<int64_t>(op.getSegment(),
                                      depth.getConstant().value_or(INT64_MAX));
  packedDepth = llvm::alignTo(longest, tile.width) + tile.width;
  leftOffset = scratch.reserve(type, packedDepth * stripRows);
  rightOffset = scratch.reserve(type, packedDepth * tileColumns);
  stagingOffset =
      scratch.reserve(type, Packer::getStagingSize(packedDepth, tile.width));
  sumsOffset = scratch.reserve(type, tileRows * tileColumns);
  Integer longestLine = max(max(packedDepth, tileColumns), stripRows);
  tableOffset = scratch.reserve(
      builder.getI64Type(), BlockReader::getTableSize(longestLine, tile.width));
  queueOffset = PrefetchQueue::reserve(builder, scratch, longest);
  if (!op.getChainScales().empty())
    scales.emplace(op.getChainScales(), tile, longest, stripRows, tileColumns,
                   scratch);
}

/// Large tiles pack each factor the fewest times, but there have to be enough
/// of them, and in a number that the threads share evenly.
void TileProduct::chooseTile(Integer threads, Integer products) {
  Integer work = min(rows * columns, kMinTermsPerThread * threads) * depth;
  Integer wanted = max(
      divideUp(min(threads, divideUp(work, kMinTermsPerThread)), products), 1);
  Integer across = divideUp(columns, kMaxTileColumns);
  Integer down = divideUp(rows, kMaxTileRows);
  // Narrow tiles cost more than low ones, up to a point.
  Integer count = roundUp(down * across, wanted);
  Value byRows =
      builder.less(divideUp(columns, across), divideUp(rows, down) / 2);
  Integer moreDown = divideUp(count, across),
          moreAcross = divideUp(count, down);
  down = choose(builder, byRows, moreDown, down);
  across = choose(builder, byRows, across, moreAcross);
  tileRows = roundUp(divideUp(rows, down), std::max(tile.rows, tile.width));
  tileColumns = roundUp(divideUp(columns, across), tile.getColumns());
}

void TileProduct::emit(const Task &task, const Place &place, const Place &next,
                       Finish finish) const {
  Packer packer(scope, tile.width, task.getScratch(stagingOffset),
                task.getScratch(tableOffset));
  Matrix right = getPanels(task.getScratch(rightOffset), tile.getColumns());
  Matrix sums{type, task.getScratch(sumsOffset), tileColumns};

  // An empty product still has its epilogue.
  Integer length = place.terms.size;
  builder.loop(0, max(length, 1), op.getSegment(), [&](Integer done) {
    Range terms = {place.terms.first + done,
                   min(op.getSegment(), length - done)};
    packer.pack({op.getRhs(), place.rightBatch, terms, place.columns}, right);
    if (scales)
      scales->packRight(task, place.rightBatch, terms, place.columns);
    Place upcoming = getNextSegment(place, terms, next);
    // All strips have the same terms, and so share a table of them.
    Block lefts{op.getLhs(), place.leftBatch, place.rows, terms};
    std::optional<BlockReader> leftRows;
    if (lefts.hasContiguousRows())
      leftRows.emplace(scope, lefts, tile.width, task.getScratch(tableOffset));
    builder.loop(0, place.rows.size, stripRows, [&](Integer row) {
      Range strip = {place.rows.first + row,
                     min(stripRows, place.rows.size - row)};
      // The left factor is read an element at a time, so either layout will do.
      Value data = task.getScratch(leftOffset);
      RegisterTile::Left left = {{type, data, packedDepth}, !leftRows};
      if (leftRows) {
        packer.pack(*leftRows, {row, strip.size}, left.matrix);
      } else {
        left.matrix = getPanels(data, std::max(tile.rows, tile.width));
        packer.pack(
            Block{op.getLhs(), place.leftBatch, strip, terms}.transpose(),
            left.matrix);
      }
      if (scales)
        scales->packLeft(task, place.leftBatch, strip, terms);
      // With one segment, a strip is finished before the next starts.
      Matrix stripSums = sums.from(
          builder,
          choose(builder, builder.less(op.getSegment(), length), row, 0), 0);
      multiply(task,
               {left, right, stripSums, strip.size, place.columns.size,
                terms.size, builder.equal(done, 0)},
               listLines(task, place, terms, upcoming, row));
      builder.when(builder.equal(done + terms.size, length), [&] {
        packer.unpack(
            {op->getResult(0), place.resultBatch, strip, place.columns},
            [&](Integer i, Integer j) {
              Value lanes = stripSums.load(builder, i, j, tile.width);
              return finish ? finish(lanes, j) : lanes;
            });
      });
    });
  });
}

/// What is packed after `terms`: the same tile's next segment, or else the next
/// tile's first.
TileProduct::Place TileProduct::getNextSegment(const Place &place, Range terms,
                                               const Place &next) const {
  // Unlike the end of `terms`, this is known to be aligned.
  Integer following = terms.first + op.getSegment();
  Value stays = builder.less(following, place.terms.end());
  auto either = [&](Range own, Range other) -> Range {
    return {choose(builder, stays, own.first, other.first),
            choose(builder, stays, own.size, other.size)};
  };
  Place upcoming = {
      place.leftBatch,
      place.rightBatch,
      {},
      either(place.rows, next.rows),
      either(place.columns, next.columns),
      either({following, place.terms.end() - following}, next.terms)};
  upcoming.terms.size = min(upcoming.terms.size, op.getSegment());
  for (auto [batch, other] :
       {std::pair(&upcoming.leftBatch, &next.leftBatch),
        std::pair(&upcoming.rightBatch, &next.rightBatch)})
    for (auto [own, coordinate] : llvm::zip_equal(*batch, *other))
      own = choose(builder, stays, own.getBase(), coordinate.getBase());
  return upcoming;
}

/// What to fetch during the strip at `row`, the most urgent first.
PrefetchQueue TileProduct::listLines(const Task &task, const Place &place,
                                     Range terms, const Place &upcoming,
                                     Integer row) const {
  Range strip =
      Range::clip(place.rows.first + row, stripRows, place.rows.end());
  Integer tiles = divideUp(strip.size, tile.rows) *
                  (place.columns.size / tile.getColumns());
  PrefetchQueue queue(scope, tile.width, task.getScratch(queueOffset),
                      op.getChained() ? 0 : tiles * terms.size);
  // In each of these, a block that is not wanted now has no rows.
  Value isLast = builder.equal(terms.end(), place.terms.end());
  Range below = {strip.first + stripRows,
                 min(stripRows, place.rows.end() - strip.end())};
  Value wraps = builder.equal(below.size, 0);
  auto either = [&](Range next, Range own) -> Range {
    return {choose(builder, wraps, next.first, own.first),
            choose(builder, wraps, next.size, own.size)};
  };
  queue.addFactor(
      {op.getLhs(), place.leftBatch,
       either({upcoming.rows.first, min(upcoming.rows.size, stripRows)}, below),
       either(upcoming.terms, terms)});
  queue.addFactor(
      {op.getRhs(), upcoming.rightBatch, upcoming.terms, upcoming.columns},
      row / stripRows, divideUp(place.rows.size, stripRows));
  queue.addResult({op->getResult(0),
                   place.resultBatch,
                   {strip.first, choose(builder, isLast, strip.size, 0)},
                   place.columns});
  queue.close(terms.size);
  return queue;
}

/// Whole panels take the whole register tile, and the last as much as it needs.
void TileProduct::multiply(const Task &task, const Strip &strip,
                           const PrefetchQueue &queue) const {
  auto run = [&](const RegisterTile &part, Integer row, Integer column,
                 RegisterTile::Fetches fetches) {
    Matrix own = strip.sums.from(builder, row, column);
    addSegment(part, sumSegment(task, part, strip, row, column, fetches), own,
               strip.isFirst);
  };
  Integer vectors = divideUp(strip.columns, tile.width);
  Integer panels = vectors / tile.vectors;
  std::optional<int64_t> lastVectors =
      (divideUp(columns, tile.width) % tile.vectors).getConstant();
  builder.loop(0, strip.rows, tile.rows, [&](Integer row) {
    builder.loop(0, panels, 1, [&](Integer panel) {
      run(tile, row, panel * tile.getColumns(),
          {queue.take(strip.terms),
           strip.sums
               .from(builder, row + tile.rows,
                     panel * (tile.rows * tile.getColumns()))
               .data});
    });
    for (RegisterTile part = tile; --part.vectors;)
      if (lastVectors.value_or(part.vectors) == part.vectors)
        builder.when(builder.equal(vectors % tile.vectors, part.vectors),
                     [&] { run(part, row, panels * tile.getColumns(), {}); });
  });
}

Matrix TileProduct::getPanels(Value data, int64_t panelColumns) const {
  return {type, data, panelColumns, panelColumns, packedDepth * panelColumns};
}

/// A segment's sums for the register tile at `row` and `column`.
Values TileProduct::sumSegment(const Task &task, const RegisterTile &part,
                               const Strip &strip, Integer row, Integer column,
                               RegisterTile::Fetches fetches) const {
  const RegisterTile::Left &left = strip.left;
  const Matrix &right = strip.right;
  Integer terms = strip.terms;
  if (!op.getChained())
    return part.multiply(builder, left, right, row, column, terms, {}, fetches);
  Values zeros(part.rows * part.vectors, builder.constant(type, 0, part.width));
  return builder.loop(
      0, terms, kChainTerms, zeros, [&](Integer first, ValueRange before) {
        Values sums = part.multiply(builder, left.skip(builder, first),
                                    right.skip(builder, first), row, column,
                                    min(kChainTerms, terms - first), {});
        for (auto [index, sum] : llvm::enumerate(sums)) {
          if (!scales) {
            sum = arith::AddFOp::create(builder, sum, before[index]);
            continue;
          }
          Value scale = scales->multiply(
              task, first / kChainTerms, row + index / part.vectors,
              column + index % part.vectors * part.width);
          sum = math::FmaOp::create(builder, sum, builder.convert(scale, type),
                                    before[index]);
        }
        return sums;
      });
}

void TileProduct::addSegment(const RegisterTile &part, ValueRange segment,
                             const Matrix &sums, Value isFirst) const {
  auto addTo = [&](Values totals) {
    for (auto [total, sum] : llvm::zip_equal(totals, segment))
      total = arith::AddFOp::create(builder, total, sum);
    part.store(builder, totals, sums);
  };
  builder.branch(
      isFirst,
      [&] {
        // A chain that underflows can be −0, which no sum is (N10).
        addTo(Values(segment.size(), builder.constant(type, 0, part.width)));
      },
      [&] { addTo(part.load(builder, sums)); });
}

} // namespace halfulp::cpu
