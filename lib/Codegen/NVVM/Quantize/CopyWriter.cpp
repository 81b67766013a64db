#include "CopyWriter.h"

#include "Codes.h"
#include "Maxima.h"
#include "halfulp/Numerics/Quantize.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

void forEachStrip(Device &device, const Tiling &tiling, Axis axis,
                  ArrayRef<Values *> state, function_ref<void(Integer)> body) {
  device.loop(0, tiling.sides[getOther(axis)],
              device.threads / kWarpSize * kStripLines, state,
              [&](Integer first) { body(first + device.warp * kStripLines); });
}

Values transform(Device &device, ValueRange run) {
  Values terms = widen(device, run);
  numerics::QuantizeSteps(device.builder, device.builder.getLoc())
      .transform(terms);
  return terms;
}

CopyWriter::CopyWriter(Device &device, const Tiling &tiling, const Place &place,
                       const Copy &copy)
    : device(device), builder(device.builder), tiling(tiling), place(place),
      copy(copy), axis(copy.isColumns ? kRows : kColumns),
      firstLine(place.spans[getOther(axis)].first),
      firstTerm(copy.isColumns ? place.firstTerm : place.spans[axis].first),
      runCount(tiling.sides[axis] / kRunStride),
      runsPerBlock(
          std::max<int64_t>(copy.quantizer.blockTerms / kRunStride, 1)),
      lanesPerBlock(
          std::min(copy.quantizer.blockTerms / kRunTerms, kLanesPerLine)) {}

Integer CopyWriter::getTerm(Integer run) const {
  return device.lane % kLanesPerLine * kRunTerms + run * kRunStride;
}

Value CopyWriter::holds(Integer line, Integer term) const {
  Value hasLine = place.spans[getOther(axis)].holds(builder, line);
  return builder.both(
      hasLine,
      place.spans[axis].holds(builder, term, copy.quantizer.getTermMultiple()));
}

/// `line` and `term` are coordinates of `tensor`.
Integer CopyWriter::getOffset(Value tensor, Integer line, Integer term) const {
  return linearize(builder, place.locate(line, term),
                   device.scope.getSizes(tensor))
      .getBase();
}

void CopyWriter::storeData(Value codes, Integer line, int64_t run) const {
  Value destination = getDestination(device.scope, copy.data);
  int64_t perByte = copy.quantizer.getTermsPerByte(),
          bytes = kRunTerms / perByte;
  Integer term = getTerm(run);
  Value address = builder.advance(
      device.scope.getBuffer(destination), builder.getI8Type(),
      getOffset(destination, firstLine + line, (firstTerm + term) / perByte));
  // Lines and groups are padded to whole runs.
  builder.assumeAligned(address, bytes);
  builder.store(codes, address, 0, holds(line, term));
}

/// `scales` are those of this thread's blocks, of which there are at most two.
/// The lanes that share them store one each, so that a line's are one
/// instruction.
void CopyWriter::storeScales(ValueRange scales, Integer line) const {
  Value destination = getDestination(device.scope, copy.blockScales);
  const Quantizer &quantizer = copy.quantizer;
  Integer turn = device.lane % lanesPerBlock;
  for (size_t first = 0; first < scales.size(); first += lanesPerBlock) {
    ValueRange shared = scales.drop_front(first).take_front(lanesPerBlock);
    Value scale =
        builder.select(builder.equal(turn, 0), shared.front(), shared.back());
    if (quantizer.foldsScales())
      scale = arith::TruncIOp::create(builder, builder.getI8Type(), scale);
    Integer term = getTerm(turn + first);
    Value stores = builder.both(builder.less(turn, shared.size()),
                                builder.equal(line % quantizer.blockLines, 0));
    builder.store(scale, device.scope.getBuffer(destination),
                  getOffset(destination,
                            (firstLine + line) / quantizer.blockLines,
                            (firstTerm + term) / quantizer.blockTerms),
                  builder.both(stores, holds(line, term)));
  }
}

SmallVector<Values, 2> CopyWriter::loadStrip(const InputTile &tile,
                                             Integer first) const {
  SmallVector<Values, 2> runs = tile.loadStrip(axis, first);
  if (copy.quantizer.hadamard)
    for (Values &run : runs)
      run = transform(device, run);
  return runs;
}

Values CopyWriter::findBlockMaxima(ArrayRef<Values> runs) const {
  Values maxima;
  for (; !runs.empty(); runs = runs.drop_front(runsPerBlock)) {
    Values terms;
    for (const Values &run : runs.take_front(runsPerBlock))
      terms.append(run);
    maxima.push_back(
        shareInWarp(device, findLargest(device, terms), lanesPerBlock));
  }
  return maxima;
}

/// A square block lies in the strips of several warps. So they first leave, in
/// shared memory, each strip's `amax` for each block along the terms.
Value CopyWriter::measureStrips(const InputTile &tile) const {
  int64_t side = copy.quantizer.blockTerms, blocks = tiling.sides[axis] / side;
  Value ofStrips =
      device.allocateShared(builder.getF32Type(), tiling.sides[getOther(axis)] /
                                                      kStripLines * blocks);
  forEachStrip(device, tiling, axis, {}, [&](Integer first) {
    Value stores = builder.both(builder.less(device.lane, kLanesPerLine),
                                builder.equal(device.lane % lanesPerBlock, 0));
    for (auto [run, amax] :
         llvm::enumerate(findBlockMaxima(loadStrip(tile, first))))
      builder.store(shareInWarp(device, amax, kStripLines, kLanesPerLine),
                    ofStrips,
                    first / kStripLines * blocks + getTerm(run) / side, stores);
  });
  device.synchronize();
  return ofStrips;
}

/// The lines of the strip from `first` on deal the square's strips among them.
Value CopyWriter::findSquareMaximum(Value ofStrips, Integer first,
                                    int64_t run) const {
  int64_t side = copy.quantizer.blockTerms, blocks = tiling.sides[axis] / side;
  int64_t strips = side / kStripLines, sharing = std::min(strips, kStripLines);
  Integer own = first / side * strips + device.lane / kLanesPerLine % sharing;
  Values maxima;
  for (int64_t strip = 0; strip < strips; strip += sharing)
    maxima.push_back(
        builder.load(builder.getF32Type(), ofStrips,
                     (own + strip) * blocks + getTerm(run) / side));
  return shareInWarp(device, findLargest(device, maxima), sharing,
                     kLanesPerLine);
}

Values CopyWriter::draw(Value seed, Integer line, int64_t run) const {
  if (!copy.quantizer.stochastic)
    return {};
  numerics::QuantizeSteps steps(builder, builder.getLoc());
  Integer position = getOffset(copy.data, firstLine + line, 0) *
                         copy.quantizer.getTermsPerByte() +
                     firstTerm + getTerm(run);
  Integer first = position / numerics::kDrawsPerBlock;
  Value stream = codegen::getStream(device.scope, copy);
  Values draws;
  for (int64_t block : llvm::seq(kRunTerms / numerics::kDrawsPerBlock))
    llvm::append_range(
        draws, steps.getDraws(seed, stream, builder.get(first + block)));
  return draws;
}

void CopyWriter::write(const InputTile &tile, Value multiplier,
                       Value seed) const {
  const Quantizer &quantizer = copy.quantizer;
  numerics::QuantizeSteps steps(builder, builder.getLoc());
  Value ofStrips = quantizer.blockLines > 1 ? measureStrips(tile) : Value();
  forEachStrip(device, tiling, axis, {}, [&](Integer first) {
    Integer line = first + device.lane / kLanesPerLine;
    SmallVector<Values, 2> runs = loadStrip(tile, first);
    Values maxima, multipliers, scales;
    if (ofStrips)
      for (int64_t run = 0; run < runCount; run += runsPerBlock)
        maxima.push_back(findSquareMaximum(ofStrips, first, run));
    else if (quantizer.hasBlockScales())
      maxima = findBlockMaxima(runs);
    for (Value amax : maxima) {
      auto [own, stored] = steps.getBlockScale(quantizer, amax, multiplier);
      multipliers.append(runsPerBlock, own);
      scales.push_back(stored);
    }
    if (quantizer.hasBlockScales())
      storeScales(scales, line);
    else
      multipliers.assign(runCount, multiplier);

    for (int64_t run : llvm::seq(runCount)) {
      Values terms = widen(device, runs[run]), draws = draw(seed, line, run);
      storeData(
          encode(device, quantizer.format, terms, multipliers[run], draws),
          line, run);
    }
  });
}

void CopyWriter::clear() const {
  const Quantizer &quantizer = copy.quantizer;
  Type word = builder.getI32Type();
  int64_t words = kRunTerms / quantizer.getTermsPerByte() / getByteWidth(word);
  forEachStrip(device, tiling, axis, {}, [&](Integer first) {
    Integer line = first + device.lane / kLanesPerLine;
    for (int64_t run : llvm::seq(runCount))
      storeData(builder.constant(word, 0, words), line, run);
    if (quantizer.hasBlockScales())
      storeScales(
          Values(runCount / runsPerBlock,
                 builder.constant(
                     quantizer.foldsScales() ? word : builder.getF32Type(), 0)),
          line);
  });
}

} // namespace halfulp::nvvm::quantize
