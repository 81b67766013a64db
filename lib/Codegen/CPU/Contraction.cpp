// Matrix products. An item owns a tile of the result, and for each segment:
//
// - packs the right factor's block, which then stays in the second-level cache;
// - for each strip of rows, packs the left factor's, multiplies it by that
// block
//   in register tiles, and adds those to the tile's sums;
// - after the last segment, hands each strip to the epilogue while it is warm.
//
// Packing evaluates the factors, so their casts and views cost no pass of their
// own.

#include "Kernels.h"
#include "RegisterTile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::cpu {

static constexpr int64_t kStripRows = 64;
static constexpr int64_t kMaxTileRows = 1024;
static constexpr int64_t kMaxTileColumns = 384;
/// Fewer multiply-adds than this are not worth waking a thread for.
static constexpr int64_t kMinTermsPerThread = 1 << 19;

namespace {
class Contraction {
public:
  Contraction(KernelScope &scope, Integer threads, const Machine &machine,
              ordered::ContractOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        type(getElementTypeOrSelf(op.getInit())), tile(machine, type, 3),
        batch(scope.getSizes(op)), depth(scope.getSizes(op.getLhs()).back()) {
    Integer columns = batch.pop_back_val(), rows = batch.pop_back_val();
    auto [tileRows, tileColumns] = chooseTile(rows, columns, threads);
    tiling = Tiling(rows, columns, tileRows, tileColumns);
    items = product(batch) * tiling.getCount();

    // One more vector keeps the left strip's rows in different cache sets.
    int64_t longest = std::min<int64_t>(
        op.getSegment(), depth.getConstant().value_or(INT64_MAX));
    packedDepth = llvm::alignTo(longest, tile.width) + tile.width;
    sumsColumns = tileColumns;
    leftOffset = scratch.reserve(type, packedDepth * kStripRows);
    rightOffset = scratch.reserve(type, packedDepth * tileColumns);
    stagingOffset =
        scratch.reserve(type, Packer::getStagingSize(packedDepth, tile.width));
    sumsOffset = scratch.reserve(type, tileRows * tileColumns);
    Integer longestLine = max(max(packedDepth, tileColumns), kStripRows);
    tableOffset =
        scratch.reserve(builder.getI64Type(),
                        BlockReader::getTableSize(longestLine, tile.width));
  }

  void emit(const Task &task) {
    Packer packer(scope, tile.width, task.getScratch(stagingOffset),
                  task.getScratch(tableOffset));
    Position which = delinearize(builder, task.item / tiling.getCount(), batch);
    auto [rows, columns] = tiling.getTile(task.item % tiling.getCount());
    Matrix right = getPanels(task.getScratch(rightOffset), tile.getColumns());
    Matrix sums{type, task.getScratch(sumsOffset), sumsColumns};

    // An empty product still has its epilogue.
    builder.loop(0, max(depth, 1), op.getSegment(), [&](Integer first) {
      Range terms = {first, min(op.getSegment(), depth - first)};
      packer.pack({op.getRhs(), which, terms, columns}, right);
      builder.loop(0, rows.size, kStripRows, [&](Integer row) {
        Range strip = {rows.first + row, min(kStripRows, rows.size - row)};
        RegisterTile::Left left =
            packLeft(packer, {op.getLhs(), which, strip, terms},
                     task.getScratch(leftOffset));
        Matrix stripSums = sums.from(builder, row, 0);
        tile.cover(builder, strip.size, columns.size,
                   [&](Integer i, Integer j) {
                     addSegment(left, right, stripSums.from(builder, i, j), i,
                                j, terms);
                   });
        builder.when(builder.equal(terms.end(), depth), [&] {
          packer.unpack({op, which, strip, columns}, [&](Integer i, Integer j) {
            return stripSums.load(builder, i, j, tile.width);
          });
        });
      });
    });
  }

  Integer items;
  Scratch scratch;

private:
  /// Large tiles pack each factor the fewest times, but there have to be enough
  /// of them, and in a number that the threads share evenly.
  std::pair<Integer, Integer> chooseTile(Integer rows, Integer columns,
                                         Integer threads) {
    Integer work = min(rows * columns, kMinTermsPerThread * threads) * depth;
    Integer wanted =
        max(divideUp(min(threads, divideUp(work, kMinTermsPerThread)),
                     product(batch)),
            1);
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
    Integer tileRows =
        roundUp(divideUp(rows, down), std::max(tile.rows, tile.width));
    return {tileRows, roundUp(divideUp(columns, across), tile.getColumns())};
  }

  Matrix getPanels(Value data, int64_t columns) {
    return {type, data, columns, columns, packedDepth * columns};
  }

  /// The left factor is read an element at a time, so either layout will do.
  RegisterTile::Left packLeft(const Packer &packer, const Block &block,
                              Value data) {
    if (block.hasContiguousRows()) {
      Matrix matrix{type, data, packedDepth};
      packer.pack(block, matrix);
      return {matrix, false};
    }
    Matrix matrix = getPanels(data, std::max(tile.rows, tile.width));
    packer.pack(block.transpose(), matrix);
    return {matrix, true};
  }

  void addSegment(const RegisterTile::Left &left, const Matrix &right,
                  const Matrix &sums, Integer row, Integer column,
                  Range terms) {
    tile.prefetch(builder, sums);
    KernelBuilder::Values chains =
        tile.multiply(builder, left, right, row, column, terms.size, {});
    auto addTo = [&](KernelBuilder::Values totals) {
      for (auto [total, chain] : llvm::zip_equal(totals, chains))
        total = arith::AddFOp::create(builder, total, chain);
      tile.store(builder, totals, sums);
    };
    builder.branch(
        builder.equal(terms.first, 0),
        [&] {
          // A chain that underflows can be −0, which no sum is (N10).
          addTo(KernelBuilder::Values(chains.size(),
                                      builder.constant(type, 0, tile.width)));
        },
        [&] { addTo(tile.load(builder, sums)); });
  }

  KernelScope &scope;
  KernelBuilder &builder;
  ordered::ContractOp op;
  Type type;
  RegisterTile tile;
  SmallVector<Integer> batch;
  Integer depth, packedDepth, sumsColumns;
  Tiling tiling;
  Integer leftOffset, rightOffset, stagingOffset, sumsOffset, tableOffset;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::ContractOp op) {
  return launch<Contraction>(launcher, machine, op);
}

} // namespace halfulp::cpu
