#include "TileProduct.h"

#include "halfulp/Support/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::cpu {

using Values = KernelBuilder::Values;

static constexpr int64_t kStripRows = 64;
static constexpr int64_t kMaxTileRows = 1024;
static constexpr int64_t kMaxTileColumns = 384;
/// Fewer multiply-adds than this are not worth waking a thread for.
static constexpr int64_t kMinTermsPerThread = 1 << 19;

TileProduct::TileProduct(KernelScope &scope, const Machine &machine,
                         ordered::ContractionOpInterface op, Integer threads,
                         Integer products, Scratch &scratch)
    : scope(scope), builder(scope.getBuilder()), op(op),
      type(getElementTypeOrSelf(op->getResult(0))), tile(machine, type, 3),
      rows(scope.getSizes(op->getResult(0)).end()[-2]),
      columns(scope.getSizes(op->getResult(0)).back()),
      depth(scope.getSizes(op.getLhs()).back()) {
  chooseTile(threads, products);
  // One more vector keeps the left strip's rows in different cache sets.
  int64_t longest = std::min<int64_t>(op.getSegment(),
                                      depth.getConstant().value_or(INT64_MAX));
  packedDepth = llvm::alignTo(longest, tile.width) + tile.width;
  leftOffset = scratch.reserve(type, packedDepth * kStripRows);
  rightOffset = scratch.reserve(type, packedDepth * tileColumns);
  stagingOffset =
      scratch.reserve(type, Packer::getStagingSize(packedDepth, tile.width));
  sumsOffset = scratch.reserve(type, tileRows * tileColumns);
  Integer longestLine = max(max(packedDepth, tileColumns), kStripRows);
  tableOffset = scratch.reserve(
      builder.getI64Type(), BlockReader::getTableSize(longestLine, tile.width));
  if (!op.getChainScales().empty())
    scales.emplace(op.getChainScales(), tile, longest, kStripRows, tileColumns,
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
  auto choose = [&](Integer ifByRows, Integer otherwise) {
    Value onTrue = builder.get(ifByRows);
    return Integer(builder,
                   builder.select(byRows, onTrue, builder.get(otherwise)));
  };
  Integer moreDown = divideUp(count, across),
          moreAcross = divideUp(count, down);
  down = choose(moreDown, down);
  across = choose(across, moreAcross);
  tileRows = roundUp(divideUp(rows, down), std::max(tile.rows, tile.width));
  tileColumns = roundUp(divideUp(columns, across), tile.getColumns());
}

void TileProduct::emit(const Task &task, const Place &place,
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
    builder.loop(0, place.rows.size, kStripRows, [&](Integer row) {
      Range strip = {place.rows.first + row,
                     min(kStripRows, place.rows.size - row)};
      RegisterTile::Left left =
          packLeft(packer, {op.getLhs(), place.leftBatch, strip, terms},
                   task.getScratch(leftOffset));
      if (scales)
        scales->packLeft(task, place.leftBatch, strip, terms);
      Matrix stripSums = sums.from(builder, row, 0);
      tile.cover(
          builder, strip.size, place.columns.size, [&](Integer i, Integer j) {
            Matrix own = stripSums.from(builder, i, j);
            tile.prefetch(builder, own);
            Values segment = sumSegment(task, left, right, i, j, terms.size);
            addSegment(segment, own, builder.equal(done, 0));
          });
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

Matrix TileProduct::getPanels(Value data, int64_t panelColumns) const {
  return {type, data, panelColumns, panelColumns, packedDepth * panelColumns};
}

/// The left factor is read an element at a time, so either layout will do.
RegisterTile::Left TileProduct::packLeft(const Packer &packer,
                                         const Block &block, Value data) const {
  if (block.hasContiguousRows()) {
    Matrix matrix{type, data, packedDepth};
    packer.pack(block, matrix);
    return {matrix, false};
  }
  Matrix matrix = getPanels(data, std::max(tile.rows, tile.width));
  packer.pack(block.transpose(), matrix);
  return {matrix, true};
}

/// A segment's sums for the register tile at `row` and `column`.
Values TileProduct::sumSegment(const Task &task, const RegisterTile::Left &left,
                               const Matrix &right, Integer row, Integer column,
                               Integer terms) const {
  if (!op.getChained())
    return tile.multiply(builder, left, right, row, column, terms, {});
  Values zeros(tile.rows * tile.vectors, builder.constant(type, 0, tile.width));
  return builder.loop(
      0, terms, kChainTerms, zeros, [&](Integer first, ValueRange before) {
        Values sums = tile.multiply(builder, left.skip(builder, first),
                                    right.skip(builder, first), row, column,
                                    min(kChainTerms, terms - first), {});
        for (auto [index, sum] : llvm::enumerate(sums)) {
          if (!scales) {
            sum = arith::AddFOp::create(builder, sum, before[index]);
            continue;
          }
          Value scale = scales->multiply(
              task, first / kChainTerms, row + index / tile.vectors,
              column + index % tile.vectors * tile.width);
          sum = math::FmaOp::create(builder, sum, builder.convert(scale, type),
                                    before[index]);
        }
        return sums;
      });
}

void TileProduct::addSegment(ValueRange segment, const Matrix &sums,
                             Value isFirst) const {
  auto addTo = [&](Values totals) {
    for (auto [total, sum] : llvm::zip_equal(totals, segment))
      total = arith::AddFOp::create(builder, total, sum);
    tile.store(builder, totals, sums);
  };
  builder.branch(
      isFirst,
      [&] {
        // A chain that underflows can be −0, which no sum is (N10).
        addTo(Values(segment.size(), builder.constant(type, 0, tile.width)));
      },
      [&] { addTo(tile.load(builder, sums)); });
}

} // namespace halfulp::cpu
