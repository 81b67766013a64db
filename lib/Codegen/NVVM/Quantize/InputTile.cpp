// The banks repeat after eight chunks of 16 bytes. These must cover all eight:
//
// - along the lines, the same chunk of four runs in each of two lines;
// - across them, two chunks in each of four lines that are a run apart. With
//   16-bit elements the two are in neighbouring lines.
//
// So each run of lines starts two chunks late. Runs of 16-bit elements are two
// chunks apart, so lines are an odd number apart. Runs of f32 are four apart: a
// spare chunk follows each eight, and lines are twice an odd number apart.

#include "InputTile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

InputTile::InputTile(Device &device, const Tiling &tiling)
    : device(device), tiling(tiling), hasPairs(!tiling.element.isF32()),
      chunk(kVectorBytes / getByteWidth(tiling.element)) {
  int64_t chunks = tiling.sides[tiling.along] / chunk;
  pitch = chunk * (hasPairs ? chunks | 1 : (chunks + chunks / kBankChunks) | 2);
  int64_t lines = tiling.sides[getOther(tiling.along)];
  memory = device.allocateShared(tiling.element,
                                 lines * pitch + lines / kRunTerms * 2 * chunk);
}

Value InputTile::advance(Value address, Integer line, Integer place) const {
  if (!hasPairs)
    place = place + place / (kBankChunks * chunk) * chunk;
  return device.builder.advance(address, tiling.element,
                                line * pitch + line / kRunTerms * (2 * chunk) +
                                    place);
}

void InputTile::store(ValueRange vectors, Integer line, Integer place,
                      ArrayRef<Step> steps) const {
  Value address = advance(memory, line, place);
  for (auto [lanes, step] : llvm::zip_equal(vectors, steps))
    device.builder.store(lanes, advance(address, step.lines, step.places), 0);
}

Values InputTile::loadAlong(Value address) const {
  KernelBuilder &builder = device.builder;
  Type word = hasPairs ? builder.getI32Type() : tiling.element;
  Values words;
  for (int64_t term = 0; term < kRunTerms; term += chunk)
    words.append(
        device.unpack(builder.load(word, advance(address, 0, term), 0,
                                   kVectorBytes / getByteWidth(word))));
  return words;
}

Values InputTile::loadAcross(Value address) const {
  Values terms;
  for (int64_t term : llvm::seq(kRunTerms))
    terms.push_back(
        device.builder.load(tiling.element, advance(address, term, 0), 0));
  return terms;
}

Values InputTile::loadPairsAcross(Value address) const {
  Values words;
  for (int64_t term = 0; term < kRunTerms; term += 2 * kMatricesAtOnce)
    words.append(loadMatrices(device.builder, advance(address, term, 0),
                              /*transposes=*/true));
  return words;
}

SmallVector<Values, 2> InputTile::loadStrip(Axis axis, Integer first) const {
  Integer lane = device.lane;
  Integer line = first + lane / kLanesPerLine;
  Integer term = lane % kLanesPerLine * kRunTerms;
  bool isAlong = axis == tiling.along;
  if (hasPairs && !isAlong) {
    // A transposing `ldmatrix` gives the lanes of a line rows 0 and 1 of a
    // matrix, rows 2 and 3, and so on. Those are to be a pair from each of
    // their runs.
    Integer matrix = lane / kMatrixSide, row = lane % kMatrixSide;
    line = first;
    term = row / 2 * kRunTerms + matrix * 2 + row % 2;
  }
  Value address =
      isAlong ? advance(memory, line, term) : advance(memory, term, line);

  SmallVector<Values, 2> runs;
  for (int64_t start = 0; start < tiling.sides[axis]; start += kRunStride)
    runs.push_back(isAlong    ? loadAlong(advance(address, 0, start))
                   : hasPairs ? loadPairsAcross(advance(address, start, 0))
                              : loadAcross(advance(address, start, 0)));
  if (hasPairs)
    for (Values &run : runs)
      for (Value &word : run)
        word = LLVM::BitcastOp::create(
            device.builder, codegen::getLanesType(tiling.element, 2), word);
  return runs;
}

Values widen(Device &device, ValueRange run) {
  KernelBuilder &builder = device.builder;
  Type f32 = builder.getF32Type(), i32 = builder.getI32Type();
  Values terms;
  for (Value lanes : run) {
    if (!getElementTypeOrSelf(lanes).isBF16()) {
      terms.append(device.unpack(builder.convert(lanes, f32)));
      continue;
    }
    // LLVM would take the pair apart first.
    Value word = LLVM::BitcastOp::create(builder, i32, lanes);
    Value low = arith::ShLIOp::create(builder, word, builder.constant(i32, 16));
    Value high =
        arith::AndIOp::create(builder, word, builder.constant(i32, -0x10000));
    for (Value bits : {low, high})
      terms.push_back(arith::BitcastOp::create(builder, f32, bits));
  }
  return terms;
}

} // namespace halfulp::nvvm::quantize
