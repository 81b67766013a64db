#include "Block.h"

#include "CopyWriter.h"
#include "Maxima.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

/// How many vectors of `width` a thread asks for before it needs any.
static int64_t countInFlight(const Traffic &traffic, int64_t width) {
  constexpr int64_t kMost = 32;
  int64_t full = !traffic.isLight ? 2 : traffic.streamed.size() > 1 ? 4 : 8;
  return std::min(full * traffic.fullWidth / width, kMost);
}

/// The input's lanes from `start` on in `line` of the tile, or zeros
/// past an edge.
static Value readVector(Device &device, ordered::QuantizeOp op,
                        const Tiling &tiling, const Place &place, Integer line,
                        Integer start, int64_t width) {
  KernelBuilder &builder = device.builder;
  const Span &along = place.spans[tiling.along];
  const Span &across = place.spans[getOther(tiling.along)];
  Coordinate row = across.getClamped(line);
  Coordinate column = along.getClamped(start, width);
  if (tiling.along == kRows)
    std::swap(row, column);
  Value lanes =
      builder.convert(Elements(device.scope, width)
                          .read(op.getInput(), place.locate(row, column)),
                      tiling.element);
  Value hasLine = across.holds(builder, line);
  return builder.select(builder.both(hasLine, along.holds(builder, start)),
                        lanes, builder.constant(tiling.element, 0, width));
}

/// Evaluates the input along its memory. Leaves it in `tile` unless that is
/// null, and gives this thread's `amax` if the op measures.
static Values readInput(Device &device, ordered::QuantizeOp op,
                        const Tiling &tiling, const Traffic &traffic,
                        const Place &place, const InputTile *tile) {
  const Span &along = place.spans[tiling.along];
  int64_t width =
      chooseWidth(along.first, chooseWidth(along.size, traffic.width));
  int64_t length = tiling.sides[tiling.along];
  // Of narrow vectors a thread takes several in a line, which share what a
  // producer computes for the whole of it.
  int64_t perLine = std::min(length / width, kWarpSize),
          stride = perLine * width;
  Integer start = device.thread % perLine * width;

  Axis across = getOther(tiling.along);
  int64_t lines = tiling.sides[across], step = device.threads / perLine;
  // What is only measured needs no zeros, and may be a single column.
  if (auto few = place.spans[across].size.getConstant(); few && !tile)
    lines = std::clamp<int64_t>(llvm::PowerOf2Ceil(*few), step, lines);
  int64_t batch = std::clamp(
      step * countInFlight(traffic, width) * stride / length, step, lines);

  Values amax(op.getMeasures(),
              device.builder.constant(device.builder.getF32Type(), 0));
  device.loop(0, lines, batch, &amax, [&](Integer first) {
    Integer line = first + device.thread / perLine;
    Values vectors;
    SmallVector<InputTile::Step> steps;
    for (int64_t down = 0; down < batch; down += step)
      for (int64_t on = 0; on < length; on += stride) {
        vectors.push_back(readVector(device, op, tiling, place, line + down,
                                     start + on, width));
        steps.push_back({down, on});
      }
    if (tile)
      tile->store(vectors, line, start, steps);
    if (op.getMeasures())
      amax[0] = getLarger(device, amax[0], findLargest(device, vectors));
  });
  return amax;
}

static Value measureTransformed(Device &device, const Tiling &tiling,
                                const InputTile &tile) {
  Values amax = {device.builder.constant(device.builder.getF32Type(), 0)};
  forEachStrip(device, tiling, kRows, &amax, [&](Integer first) {
    for (const Values &run : tile.loadStrip(kRows, first))
      amax[0] = getLarger(device, amax[0],
                          findLargest(device, transform(device, run)));
  });
  return amax[0];
}

Values quantizeTile(Device &device, ordered::QuantizeOp op,
                    const Tiling &tiling, const Traffic &traffic,
                    const Place &place) {
  auto copies = op.getCopies();
  if (copies.empty() && !op.getMeasuresTransformed())
    return readInput(device, op, tiling, traffic, place, nullptr);

  // These loads overlap with the input's.
  auto readScalar = [&](Value tensor, const Position &position) {
    return tensor ? Elements(device.scope, 1).read(tensor, position) : Value();
  };
  Value seed = readScalar(op.getSeed(), {});
  Values multipliers;
  for (const ordered::QuantizeOp::Copy &copy : copies)
    multipliers.push_back(readScalar(copy.multiplier, place.each));

  InputTile tile(device, tiling);
  Values maxima = readInput(device, op, tiling, traffic, place, &tile);
  device.synchronize();
  for (auto [copy, multiplier] : llvm::zip_equal(copies, multipliers))
    CopyWriter(device, tiling, place, copy).write(tile, multiplier, seed);
  if (op.getMeasuresTransformed())
    maxima.push_back(measureTransformed(device, tiling, tile));
  return maxima;
}

} // namespace halfulp::nvvm::quantize
