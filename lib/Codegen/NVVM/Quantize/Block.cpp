#include "Block.h"

#include "CopyWriter.h"
#include "Maxima.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

/// How many vectors a thread asks for before it needs any.
static int64_t countInFlight(const Traffic &traffic) {
  return !traffic.isLight ? 2 : traffic.streamed.size() > 1 ? 4 : 8;
}

/// Evaluates the input along its memory, with zeros past the edges. Leaves it
/// in `tile` unless that is null, and gives this thread's `amax` if the op
/// measures.
static Values readInput(Device &device, ordered::QuantizeOp op,
                        const Tiling &tiling, const Traffic &traffic,
                        const Place &place, const InputTile *tile) {
  KernelBuilder &builder = device.builder;
  const Span &along = place.spans[tiling.along];
  const Span &across = place.spans[getOther(tiling.along)];
  int64_t width =
      chooseWidth(along.first, chooseWidth(along.size, traffic.width));
  int64_t perLine = tiling.sides[tiling.along] / width;
  int64_t lines = tiling.sides[getOther(tiling.along)];
  int64_t step = device.threads / perLine;
  // What is only measured needs no zeros, and may be a single column.
  if (std::optional<int64_t> few = across.size.getConstant(); few && !tile)
    lines = std::clamp<int64_t>(llvm::PowerOf2Ceil(*few), step, lines);
  int64_t batch = std::min(step * countInFlight(traffic), lines);
  Integer line = device.thread / perLine,
          start = device.thread % perLine * width;

  auto read = [&](Integer own) {
    Coordinate row = across.getClamped(own);
    Coordinate column = along.getClamped(start, width);
    if (tiling.along == kRows)
      std::swap(row, column);
    Value lanes =
        builder.convert(Elements(device.scope, width)
                            .read(op.getInput(), place.locate(row, column)),
                        tiling.element);
    Value hasLine = across.holds(builder, own);
    return builder.select(builder.both(hasLine, along.holds(builder, start)),
                          lanes, builder.constant(tiling.element, 0, width));
  };
  Values amax(op.getMeasures(), builder.constant(builder.getF32Type(), 0));
  device.loop(0, lines, batch, &amax, [&](Integer first) {
    Values vectors;
    for (int64_t ahead = 0; ahead < batch; ahead += step)
      vectors.push_back(read(first + line + ahead));
    if (tile)
      for (auto [index, lanes] : llvm::enumerate(vectors))
        tile->store(lanes, first + line, start, index * step);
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

Values quantizeTile(Device &device, Chip chip, ordered::QuantizeOp op,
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
    CopyWriter(device, tiling, place, copy).write(chip, tile, multiplier, seed);
  if (op.getMeasuresTransformed())
    maxima.push_back(measureTransformed(device, tiling, tile));
  return maxima;
}

} // namespace halfulp::nvvm::quantize
