#include "Transpose.h"

#include "PaddedTile.h"
#include "Traffic.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 128;
static constexpr int64_t kSide = PaddedTile::kSide, kArea = kSide * kSide;
static constexpr size_t kMaxTensors = 4;

Integer Transpose::Side::getSize(ArrayRef<Integer> sizes) const {
  Integer size = 1;
  for (unsigned dimension : dimensions)
    size = size * sizes[dimension];
  return size;
}

void Transpose::Side::locate(KernelBuilder &builder, Position &position,
                             ArrayRef<Integer> sizes,
                             const Coordinate &place) const {
  Integers own = llvm::map_to_vector(
      dimensions, [&](unsigned dimension) { return sizes[dimension]; });
  for (auto [dimension, coordinate] :
       llvm::zip_equal(dimensions, delinearize(builder, place, own)))
    position[dimension] = coordinate;
}

/// The sides take turns at their next dimensions, until tiles waste little.
void Transpose::extendSides(ArrayRef<Integer> sizes) {
  SmallVector<unsigned> read = codegen::getMemoryOrder(tensors.front());
  SmallVector<unsigned> written = read;
  llvm::sort(written, std::greater<>());
  down.dimensions = {read.front()};
  across.dimensions = {written.front()};
  auto extend = [&](Side &side, const Side &other, ArrayRef<unsigned> order) {
    size_t taken = side.dimensions.size();
    std::optional<int64_t> size = side.getSize(sizes).getConstant();
    if (taken == order.size() ||
        llvm::is_contained(other.dimensions, order[taken]) ||
        (size && (*size % kSide == 0 || *size >= 8 * kSide)))
      return;
    side.dimensions.insert(side.dimensions.begin(), order[taken]);
  };
  for (size_t turn = 0; turn < read.size(); ++turn) {
    extend(down, across, read);
    extend(across, down, written);
  }
}

bool Transpose::shapeTile(ArrayRef<Integer> sizes) {
  auto measure = [&](const Side &side) {
    return side.getSize(sizes).getConstant().value_or(kArea);
  };
  bool isDownShorter = measure(down) < measure(across);
  Side &shorter = isDownShorter ? down : across;
  Side &longer = isDownShorter ? across : down;
  shorter.extent =
      llvm::PowerOf2Ceil(std::clamp<int64_t>(measure(shorter), 2, kSide));
  longer.extent = kArea / shorter.extent;
  return measure(longer) >= longer.extent / 4;
}

std::optional<Transpose> Transpose::create(const Site &site,
                                           ArrayRef<Value> tensors,
                                           ArrayRef<Kernel::Output> outputs) {
  Transpose transpose;
  transpose.outputs = outputs;
  transpose.tensors.assign(tensors);
  Integers sizes = site.host.scope.getSizes(tensors.front());
  transpose.extendSides(sizes);
  return transpose.shapeTile(sizes) ? std::optional(transpose) : std::nullopt;
}

std::optional<Transpose> Transpose::find(const Site &site,
                                         const Kernel::Stage &stage) {
  const Kernel &kernel = site.host.scope.getKernel();
  SmallVector<Value> reads = kernel.getTransposedReads(), alike;
  for (Value tensor : reads)
    if (alike.size() < kMaxTensors &&
        codegen::getContiguousDimension(tensor) ==
            codegen::getContiguousDimension(reads.front()) &&
        isSameShape(kernel.shapeOf(tensor), kernel.shapeOf(reads.front())))
      alike.push_back(tensor);
  return alike.empty() ? std::nullopt : create(site, alike, stage.outputs);
}

std::optional<Transpose> Transpose::find(const Site &site, Value view) {
  return create(site, view, site.host.scope.getKernel().getOutputs());
}

void Transpose::surveyWrites(KernelScope &scope, Elements &elements,
                             Integer row, Integer column) const {
  KernelBuilder &builder = scope.getBuilder();
  for (Value tensor : tensors)
    elements.bind(tensor, builder.constant(builder.getZeroAttr(
                              getElementTypeOrSelf(tensor))));
  for (const Kernel::Output &output : outputs)
    elements.write(output, row, column);
}

Launched Transpose::emit(const Site &site) const {
  auto surveyReads = [&](KernelScope &, Elements &elements, Integer row,
                         Integer column) {
    Position position = elements.locate(tensors.front(), row, column);
    position[down.dimensions.back()] = position[across.dimensions.back()];
    position[across.dimensions.back()] = row;
    for (Value tensor : tensors)
      elements.read(tensor, position);
  };
  return Traffic::choose(
      site, {outputs.front().value, tensors.front()},
      [&](auto &&...arguments) {
        surveyReads(arguments...);
        surveyWrites(arguments...);
      },
      [&](const Site &variant, const Traffic &) {
        return emitTiles(variant, "transpose",
                         Traffic::survey(variant, {}, surveyReads).width,
                         nullptr);
      });
}

Launched Transpose::emit(const Site &site, StringRef kind, int64_t width,
                         Compute compute) const {
  return Traffic::choose(site, {outputs.front().value, tensors.front()},
                         std::bind_front(&Transpose::surveyWrites, this),
                         [&](const Site &variant, const Traffic &) {
                           return emitTiles(variant, kind, width, compute);
                         });
}

Launched Transpose::emitTiles(const Site &site, StringRef kind,
                              int64_t readWidth, Compute compute) const {
  int64_t writeWidth =
      Traffic::survey(site, {outputs.front().value, tensors.front()},
                      std::bind_front(&Transpose::surveyWrites, this))
          .width;
  Device device(site, kind, kThreads);
  KernelBuilder &builder = device.builder;
  // Each side's tiles are counted along its innermost dimension.
  Integers block = device.spreadBlocks([&](KernelScope &scope) {
    Integers sizes = scope.getSizes(tensors.front()), grid = sizes;
    for (const Side *side : {&down, &across})
      for (unsigned dimension : side->dimensions)
        grid[dimension] = dimension == side->dimensions.back()
                              ? divideUp(side->getSize(sizes), side->extent)
                              : 1;
    return grid;
  });
  Integers sizes = device.scope.getSizes(tensors.front());
  Integer top = block[down.dimensions.back()] * down.extent;
  Integer left = block[across.dimensions.back()] * across.extent;
  Integer height = down.getSize(sizes), length = across.getSize(sizes);
  auto locate = [&](const Coordinate &row, const Coordinate &column) {
    Position position(block.begin(), block.end());
    down.locate(builder, position, sizes, row);
    across.locate(builder, position, sizes, column);
    return position;
  };
  // The line of this thread's vector along `side` in the round from `first`,
  // and its place in that.
  auto deal = [&](const Side &side, int64_t lanes, Integer first) {
    int64_t perLine = side.extent / lanes;
    return std::pair(device.thread / perLine + first / perLine,
                     (device.thread % perLine + first % perLine) * lanes);
  };

  // The longer side runs along the padded lines, and on through several.
  auto tiles = llvm::map_to_vector(tensors, [&](Value tensor) {
    return PaddedTile(device, getElementTypeOrSelf(tensor), kSide);
  });
  bool isDownLonger = down.extent >= across.extent;
  int64_t linesEach = std::max(down.extent, across.extent) / kSide;
  PaddedTile::Step downStep = PaddedTile::kAlong;
  PaddedTile::Step acrossStep = linesEach * PaddedTile::kAcross;
  if (!isDownLonger)
    std::swap(downStep, acrossStep);
  auto getCell = [&](Integer row, Integer column) {
    if (!isDownLonger)
      std::swap(row, column);
    return std::pair(column * linesEach + row / kSide, row % kSide);
  };

  // What is past an edge repeats what is before it.
  readWidth = chooseWidth(sizes[down.dimensions.back()], readWidth);
  auto read = [&](Integer first) {
    auto [column, row] = deal(down, readWidth, first);
    Position position = locate(
        Coordinate::consecutive(min(top + row, height - readWidth), readWidth),
        min(left + column, length - 1));
    auto [line, place] = getCell(row, column);
    Elements elements(device.scope, readWidth);
    for (auto [tensor, tile] : llvm::zip_equal(tensors, tiles))
      tile.store(compute ? compute(device, position, readWidth)
                         : elements.read(tensor, position),
                 line, place, downStep);
  };
  // Loads should all be in flight at once, but a computation is long.
  if (compute) {
    builder.loop(0, kArea / readWidth, kThreads, read);
    device.keepLoopsRolled();
  } else {
    for (int64_t first = 0; first < kArea / readWidth; first += kThreads)
      read(first);
  }
  device.synchronize();

  unsigned columns = across.dimensions.back();
  for (int64_t first = 0; first < kArea / writeWidth; first += kThreads) {
    auto [row, column] = deal(across, writeWidth, first);
    Value hasRow = builder.less(top + row, height);
    builder.when(
        builder.both(hasRow, builder.less(left + column, length)), [&] {
          auto [line, place] = getCell(row, column);
          Elements elements(device.scope, writeWidth);
          for (auto [tensor, tile] : llvm::zip_equal(tensors, tiles))
            elements.bind(tensor,
                          tile.load(line, place, writeWidth, acrossStep));
          Position position = locate(
              top + row, Coordinate::consecutive(left + column, writeWidth));
          Coordinate outputRow =
              linearize(builder, ArrayRef(position).take_front(columns),
                        ArrayRef(sizes).take_front(columns));
          for (const Kernel::Output &output : outputs)
            elements.write(output, outputRow.getBase(),
                           position[columns].getBase());
        });
  }
  return device.launch();
}

} // namespace halfulp::nvvm
