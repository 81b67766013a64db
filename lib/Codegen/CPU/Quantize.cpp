// An item evaluates a tile of the input into scratch memory, in f32, and makes
// both copies from there.

#include "Kernels.h"
#include "LaneSum.h"
#include "QuantizeLines.h"
#include "halfulp/Codegen/Common/Groups.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace halfulp::cpu {

/// A tile stays in the second-level cache. Its rows are as long as the column
/// copy allows, whose lines should be written a cache line at a time.
static constexpr int64_t kTileElements = 1 << 15;

namespace {
class Quantize {
public:
  Quantize(KernelScope &scope, Integer /*threads*/, const Machine &machine,
           ordered::QuantizeOp op)
      : scope(scope), builder(scope.getBuilder()),
        steps(builder, builder.getLoc()), op(op), width(machine.getWidth()),
        sizes(scope.getSizes(op.getInput())) {
    chooseTile();
    Type f32 = builder.getF32Type();
    tileOffset = scratch.reserve(f32, tileRows * getPitch());
    stagingOffset =
        scratch.reserve(f32, Packer::getStagingSize(tileRows, width));
    for (const ordered::QuantizeOp::Copy &copy : op.getCopies())
      (copy.isColumns ? columnCopy : rowCopy)
          .emplace(scope, scratch, op, copy, width,
                   copy.isColumns ? tileRows : tileColumns);
    if (rowCopy)
      stripOffset =
          scratch.reserve(f32, tileColumns * rowCopy->getStripLines());

    across = divideUp(sizes.back(), tileColumns);
    if (op.getGroupSizes())
      groups.emplace(scope, op);
    // With groups, a spare tile clears the terms that none of them takes.
    down = groups ? groups->boundTiles(tileRows) + 1
                  : divideUp(sizes.end()[-2], tileRows);
    tiles = product(ArrayRef(sizes).drop_back(2)) * down * across;
    items = groups ? max(tiles, 1) : tiles;
  }

  void emit(const Task &task) {
    tile = {builder.getF32Type(), task.getScratch(tileOffset), getPitch()};
    if (groups) {
      builder.when(builder.equal(task.item, 0), [&] { groups->check(); });
      builder.when(builder.less(task.item, tiles),
                   [&] { emitGroupTile(task); });
      return;
    }
    // The threads take turns, so this is most likely the thread's next tile.
    lookAt(getTile(task.item + task.threads));
    Block block = getTile(task.item);
    emitTile(task, block, block.batch, block.rows.first);
  }

  Integer items;
  Scratch scratch;

private:
  void chooseTile() {
    for (const ordered::QuantizeOp::Copy &copy : op.getCopies()) {
      const Quantizer &quantizer = copy.quantizer;
      int64_t &lines = copy.isColumns ? columnMultiple : rowMultiple;
      int64_t &terms = copy.isColumns ? rowMultiple : columnMultiple;
      lines = std::max(lines, quantizer.blockLines);
      terms = std::max(terms, quantizer.getTermMultiple());
    }
    tileRows = rowMultiple;
    if (std::optional<Quantizer> columns = op.getColumns())
      tileRows = std::max(tileRows, kCacheLine * columns->getTermsPerByte());
    tileColumns = kTileElements / tileRows;
    // Equal tiles share the work better, and each has time to fetch the next.
    if (int64_t columns = sizes.back().getConstant().value_or(0))
      tileColumns = llvm::alignTo(
          llvm::divideCeil(columns, llvm::divideCeil(columns, tileColumns)),
          std::max(columnMultiple, kCacheLine));
  }

  /// A row's last vector may reach past the tile. The slack also keeps a
  /// column's elements out of each other's sets in the cache.
  int64_t getPitch() const { return tileColumns + kCacheLine / sizeof(float); }

  Range getColumns(Integer item) const {
    return Range::clip(item % across * tileColumns, tileColumns, sizes.back());
  }

  /// The tile of an item, where there are no groups.
  Block getTile(Integer item) const {
    Integer band = item / across;
    Range rows = Range::clip(band % down * tileRows, tileRows, sizes.end()[-2]);
    Position batch(sizes.size() - 2, band / down);
    return {op->getOperand(0), batch, rows, getColumns(item)};
  }

  /// Reading a tile only waits for memory, and rounding it only computes. So an
  /// input that is in memory is fetched during the rounding of the tile before.
  void lookAt(const Block &block) {
    Value buffer = scope.getBuffer(op.getInput());
    if (!buffer)
      return;
    Type element = getElementTypeOrSelf(op.getInput());
    Integer first = linearize(builder, block.locate(0, 0, 1), sizes).getBase();
    lookahead.emplace(
        builder,
        Matrix{element, builder.advance(buffer, element, first), sizes.back()},
        block.columns.size);
  }

  void emitGroupTile(const Task &task) {
    Integer band = task.item / across;
    Range columns = getColumns(task.item);
    codegen::GroupTile found = groups->findTile(band, tileRows);
    const codegen::Group &group = found.group;
    builder.when(builder.less(0, found.size), [&] {
      emitTile(task, {op.getInput(), {}, {found.first, found.size}, columns},
               {group.index}, group.paddedFirst + found.number * tileRows);
    });
    if (!columnCopy)
      return;
    builder.when(builder.equal(band, down - 1),
                 [&] { columnCopy->clearFrom(columns, group.paddedFirst); });
  }

  /// `each` is the position of the tile's multipliers and of its `amax`, and
  /// `firstTerm` that of its first row in the column copy.
  void emitTile(const Task &task, const Block &block, const Position &each,
                Integer firstTerm) {
    read(task, block);
    Integer matrix = block.batch.empty() ? 0 : block.batch.front().getBase();
    const Lookahead *ahead = lookahead ? &*lookahead : nullptr;
    auto writeColumns = [&] {
      columnCopy->start(task, each, rowCopy ? nullptr : ahead);
      Range terms = {firstTerm, pad(block.rows.size, *columnCopy)};
      forEachStrip(*columnCopy, block.columns, [&](Integer first, Range lines) {
        columnCopy->write(tile.from(builder, 0, first), {matrix, lines, terms});
      });
    };

    if (Value amax = op.getAmax())
      measure(block, amax, each);
    if (rowCopy) {
      rowCopy->start(task, each, ahead);
      Range terms = {block.columns.first, pad(block.columns.size, *rowCopy)};
      int64_t stripLines = rowCopy->getStripLines();
      Matrix strip = {tile.element, task.getScratch(stripOffset), stripLines};
      forEachStrip(*rowCopy, block.rows, [&](Integer first, Range lines) {
        tile.from(builder, first, 0)
            .turn(builder, stripLines, terms.size, strip, width);
        rowCopy->write(strip, {matrix, lines, terms});
      });
    }
    bool copiesTransformed = columnCopy && columnCopy->getQuantizer().hadamard;
    if (columnCopy && !copiesTransformed)
      writeColumns();
    if (copiesTransformed || op.getMeasuresTransformed())
      transform(block);
    if (Value amax = op.getTransformedAmax())
      measure(block, amax, each);
    if (copiesTransformed)
      writeColumns();
  }

  static Integer pad(Integer terms, const LineQuantizer &copy) {
    return roundUp(terms, copy.getQuantizer().getTermMultiple());
  }

  /// Gives `body` each strip of `lines`, and its first line within the tile.
  void forEachStrip(const LineQuantizer &copy, Range lines,
                    function_ref<void(Integer, Range)> body) {
    int64_t step = copy.getStripLines();
    builder.loop(0, lines.size, step, [&](Integer first) {
      body(first,
           {lines.first + first, Range::clip(first, step, lines.size).size});
    });
  }

  /// Fills the tile, and pads it with zeros to whole blocks.
  void read(const Task &task, const Block &block) {
    Packer(scope, width, task.getScratch(stagingOffset)).pack(block, tile);
    Integer rows = block.rows.size, columns = block.columns.size;
    Integer padded = roundUp(columns, columnMultiple);
    if (!columns.isMultipleOf(columnMultiple))
      tile.from(builder, 0, columns)
          .clear(builder, rows, padded - columns, width);
    if (!rows.isMultipleOf(rowMultiple))
      tile.from(builder, rows, 0)
          .clear(builder, roundUp(rows, rowMultiple) - rows, padded, width);
  }

  void transform(const Block &block) {
    Integer rows = roundUp(block.rows.size, rowMultiple);
    builder.loop(0, rows, kHadamardTerms, [&](Integer first) {
      builder.loop(0, block.columns.size, width, [&](Integer column) {
        Matrix band = tile.from(builder, first, column);
        SmallVector<Value> terms;
        for (int64_t row : llvm::seq(kHadamardTerms))
          terms.push_back(band.load(builder, row, 0, width));
        steps.transform(terms);
        for (auto [row, lanes] : llvm::enumerate(terms))
          band.store(builder, lanes, row, 0);
      });
    });
  }

  /// The maximum is of integers, so the order of the items changes no bit.
  void measure(const Block &block, Value amax, const Position &each) {
    Value lanes =
        findLargest(builder, tile, roundUp(block.rows.size, kHadamardTerms),
                    block.columns.size, width);
    Value largest = foldLanes(builder, ordered::Combiner::Max, {lanes});
    Value address = builder.advance(
        scope.getBuffer(getDestination(scope, amax)), largest.getType(),
        each.empty() ? 0 : each.front().getBase());
    LLVM::AtomicRMWOp::create(builder, LLVM::AtomicBinOp::max, address, largest,
                              LLVM::AtomicOrdering::monotonic);
  }

  KernelScope &scope;
  KernelBuilder &builder;
  numerics::QuantizeSteps steps;
  ordered::QuantizeOp op;
  int64_t width;
  SmallVector<Integer> sizes;
  /// Zeros pad a tile's rows and columns to multiples of these.
  int64_t rowMultiple = kHadamardTerms, columnMultiple = kHadamardTerms;
  int64_t tileRows = 0, tileColumns = 0;
  /// The tiles across and down a matrix, and in all.
  Integer across, down, tiles;
  Integer tileOffset, stagingOffset, stripOffset;
  std::optional<codegen::Groups> groups;
  std::optional<LineQuantizer> rowCopy, columnCopy;
  std::optional<Lookahead> lookahead;
  Matrix tile;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::QuantizeOp op) {
  KernelScope &scope = launcher.scope;
  KernelBuilder &host = scope.getBuilder();
  // The items only raise each `amax`.
  for (Value amax : {op.getAmax(), op.getTransformedAmax()})
    if (amax)
      host.loop(0, product(scope.getSizes(amax)), 1, [&](Integer index) {
        host.store(host.constant(host.getF32Type(), 0),
                   scope.getBuffer(getDestination(scope, amax)), index);
      });
  return launch<Quantize>(launcher, machine, op);
}

} // namespace halfulp::cpu
