// An elementwise kernel that reads transposed tensors, as on the way to and
// from channels last. An item reads a tile of them along their memory, turns it
// in registers, and then computes the outputs along their columns.

#include "Kernels.h"
#include "Matrix.h"

using namespace mlir;

namespace halfulp::cpu {

/// A tile takes whole cache lines of both sides, and stays in the first level.
static constexpr int64_t kTileDown = 32;
static constexpr int64_t kTileAcross = 128;
static constexpr size_t kMaxTensors = 4;

namespace {
/// Tensors of one shape, whose memory runs along the dimension `down`. The
/// dimensions after it run *across*.
struct Transposed {
  SmallVector<Value> tensors;
  unsigned down;
};

class Transpose {
public:
  Transpose(KernelScope &scope, Integer /*threads*/, const Machine &machine,
            const Transposed &reads)
      : scope(scope), builder(scope.getBuilder()), reads(reads),
        width(machine.getWidth()), sizes(scope.getSizes(reads.tensors.front())),
        columns(scope.getColumns(reads.tensors.front())) {
    unsigned last = scope.findColumns(reads.tensors.front()).value_or(0);
    rows =
        product(ArrayRef(sizes).slice(reads.down + 1, last - reads.down - 1));
    Integer tileColumns = min(columns, kTileAcross);
    across = Tiling(rows, columns, kTileAcross / tileColumns, tileColumns);
    grid.assign(sizes.begin(), sizes.begin() + reads.down);
    grid.append({divideUp(sizes[reads.down], kTileDown), across.getCount()});
    items = divideUp(product(grid), kTilesPerItem);
    stagingOffset = scratch.reserve(builder.getI64Type(),
                                    Packer::getStagingSize(kTileDown, width));
    for (Value tensor : reads.tensors)
      tileOffsets.push_back(scratch.reserve(getElementTypeOrSelf(tensor),
                                            kTileDown * getPitch()));
  }

  void emit(const Task &task) {
    Range tiles =
        Range::clip(task.item * kTilesPerItem, kTilesPerItem, product(grid));
    builder.loop(tiles.first, tiles.end(), 1,
                 [&](Integer tile) { emitTile(task, tile); });
  }

  Integer items;
  Scratch scratch;

private:
  static constexpr int64_t kTilesPerItem =
      kElementsPerItem / (kTileDown * kTileAcross);

  /// A row's last vector may reach past the tile.
  int64_t getPitch() const { return kTileAcross + width; }

  void emitTile(const Task &task, Integer number) {
    Position batch = delinearize(builder, number, grid);
    auto [ownRows, ownColumns] = across.getTile(batch.pop_back_val().getBase());
    Range down = Range::clip(batch.pop_back_val().getBase() * kTileDown,
                             kTileDown, sizes[reads.down]);
    // These are whole rows or a part of one, so they are consecutive.
    Range lines = {ownRows.first * columns + ownColumns.first,
                   ownRows.size * ownColumns.size};
    SmallVector<Matrix> tiles;
    for (auto [tensor, offset] : llvm::zip_equal(reads.tensors, tileOffsets)) {
      tiles.push_back(
          {getElementTypeOrSelf(tensor), task.getScratch(offset), getPitch()});
      Packer(scope, width, task.getScratch(stagingOffset))
          .packColumns(down.size, lines.size, tiles.back(),
                       [&](Range some, BlockReader::Visit visit) {
                         builder.loop(0, some.size, 1, [&](Integer line) {
                           readLine(tensor, batch, down,
                                    lines.first + some.first + line,
                                    [&](Integer place, Value lanes) {
                                      visit(line, place, lanes);
                                    });
                         });
                       });
    }
    Integer first =
        linearize(builder, batch, ArrayRef(sizes).take_front(reads.down))
                .getBase() *
            sizes[reads.down] +
        down.first;
    builder.loop(0, down.size, 1, [&](Integer place) {
      builder.loop(0, ownRows.size, 1, [&](Integer row) {
        finishRow(tiles, place, row * ownColumns.size,
                  (first + place) * rows + ownRows.first + row, ownColumns);
      });
    });
  }

  void readLine(Value tensor, const Position &batch, Range down, Integer line,
                function_ref<void(Integer, Value)> store) {
    Position position = batch;
    position.emplace_back();
    position.append(
        delinearize(builder, line, ArrayRef(sizes).drop_front(reads.down + 1)));
    builder.vectorLoop(down.size, width, [&](Integer place, Value mask) {
      position[reads.down] = Coordinate::consecutive(down.first + place, width);
      store(place, Elements(scope, width, mask).read(tensor, position));
    });
  }

  /// Computes `range` of `row` of the outputs, from what the `tiles` hold at
  /// `place` from `line` on.
  void finishRow(ArrayRef<Matrix> tiles, Integer place, Integer line,
                 Integer row, Range range) {
    auto finish = [&](Integer column, int64_t lanes, Value mask) {
      Elements elements(scope, lanes, mask);
      for (auto [tensor, tile] : llvm::zip_equal(reads.tensors, tiles))
        elements.bind(tensor, tile.load(builder, place, line + column, lanes));
      for (const Kernel::Output &output : scope.getKernel().getOutputs())
        elements.write(output, row, range.first + column);
    };
    std::optional<int64_t> count = range.size.getConstant();
    if (!count)
      return builder.vectorLoop(
          range.size, width,
          [&](Integer column, Value mask) { finish(column, width, mask); });
    // Rows are often short here, and a shorter vector is faster than a mask.
    int64_t rest = *count % width;
    builder.loop(0, *count - rest, width,
                 [&](Integer column) { finish(column, width, {}); });
    if (rest)
      finish(*count - rest, rest, {});
  }

  KernelScope &scope;
  KernelBuilder &builder;
  const Transposed &reads;
  int64_t width;
  SmallVector<Integer> sizes;
  /// Of what runs across.
  Integer columns, rows;
  Tiling across;
  SmallVector<Integer> grid, tileOffsets;
  Integer stagingOffset;
};
} // namespace

Value emitTranspose(Launcher &launcher, const Machine &machine) {
  const Kernel &kernel = launcher.scope.getKernel();
  SmallVector<Kernel::Stage> stages = kernel.getStages();
  if (machine.getWidth() == 1 || stages.size() != 1 ||
      !stages.front().reductions.empty())
    return {};
  SmallVector<Value> found = kernel.getTransposedReads();
  if (found.empty())
    return {};
  std::optional<unsigned> down = codegen::getContiguousDimension(found.front());
  if (!down || down > codegen::getColumnDimension(found.front()))
    return {};
  Transposed reads{{}, *down};
  for (Value tensor : found)
    if (reads.tensors.size() < kMaxTensors &&
        codegen::getContiguousDimension(tensor) == down &&
        isSameShape(kernel.shapeOf(tensor), kernel.shapeOf(found.front())))
      reads.tensors.push_back(tensor);
  return launch<Transpose>(launcher, machine, reads);
}

} // namespace halfulp::cpu
