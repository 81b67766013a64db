#include "Copy.h"

#include "Codes.h"

#include <cstring>

using namespace mlir;

namespace halfulp::reference {

FailureOr<std::vector<Matrix<float>>>
cutIntoPieces(Operation *op, Frame &frame, Value source, Value groupSizes,
              const std::vector<float> &numbers) {
  const Tensor &input = frame[source];
  int64_t rows = input.sizes.end()[-2], columns = input.sizes.back();
  std::vector<Matrix<float>> pieces;
  if (!groupSizes) {
    for (int64_t index :
         llvm::seq(countElements(Sizes(input.sizes).drop_back(2))))
      pieces.emplace_back(input.elementType, numbers, rows, columns, index);
    return pieces;
  }
  FailureOr<std::vector<Span>> groups =
      cutIntoGroups(op, frame[groupSizes], rows);
  if (failed(groups))
    return failure();
  for (Span group : *groups)
    pieces.push_back(Matrix(input.elementType, numbers, rows, columns)
                         .takeRows(group.first, group.count));
  return pieces;
}

Copy::Copy(Frame &frame, const Quantizer &quantizer, ValueRange parts)
    : quantizer(quantizer), data(&frame[parts.front()]),
      blockScales(quantizer.hasBlockScales() ? &frame[parts[1]] : nullptr),
      tensorScales(quantizer.hasTensorScale() ? &frame[parts.back()] : nullptr),
      lines(data->sizes.end()[-2]),
      terms(data->sizes.back() * quantizer.getTermsPerByte()) {}

FailureOr<Copy> Copy::open(Operation *op, Frame &frame,
                           const Quantizer &quantizer, ValueRange parts,
                           Value groupSizes, Cut cut) {
  Copy copy(frame, quantizer, parts);
  Span allLines = {0, copy.lines}, allTerms = {0, copy.terms};
  if (!groupSizes) {
    for (int64_t matrix :
         llvm::seq(countElements(Sizes(copy.data->sizes).drop_back(2))))
      copy.pieces.push_back({matrix, allLines, allTerms});
    return copy;
  }

  FailureOr<std::vector<Span>> groups =
      cut == Cut::Lines ? cutIntoGroups(op, frame[groupSizes], copy.lines)
                        : cutIntoGroups(op, frame[groupSizes], copy.terms,
                                        quantizer.getTermMultiple());
  if (failed(groups))
    return failure();
  for (Span group : *groups)
    copy.pieces.push_back(cut == Cut::Lines ? Piece{0, group, allTerms}
                                            : Piece{0, allLines, group});
  return copy;
}

/// The positions of some `lines` and `terms` of one matrix in a stack of them,
/// each of `height` lines of `width` terms.
static Offsets locate(int64_t matrix, Span lines, Span terms, int64_t height,
                      int64_t width) {
  Offsets offsets;
  for (int64_t line = lines.first; line < lines.first + lines.count; ++line)
    for (int64_t term = terms.first; term < terms.first + terms.count; ++term)
      offsets.push_back((matrix * height + line) * width + term);
  return offsets;
}

Offsets Copy::locateTerms(int64_t piece) const {
  const Piece &place = pieces[piece];
  return locate(place.matrix, place.lines, place.terms, lines, terms);
}

Offsets Copy::locateBlocks(const Piece &piece) const {
  if (!blockScales)
    return {};
  auto inBlocks = [](Span span, int64_t block) -> Span {
    return {span.first / block, (span.count + block - 1) / block};
  };
  return locate(piece.matrix, inBlocks(piece.lines, quantizer.blockLines),
                inBlocks(piece.terms, quantizer.blockTerms),
                blockScales->sizes.end()[-2], blockScales->sizes.back());
}

static const Codes &getCodes(const Tensor &tensor) {
  return Codes::get(cast<FloatType>(tensor.elementType).getFloatSemantics());
}

static float loadScale(const Tensor &scales, int64_t position) {
  if (!scales.elementType.isF32())
    return getCodes(scales).widen(static_cast<uint8_t>(scales.bytes[position]));
  float scale = 0;
  std::memcpy(&scale, &scales.bytes[position * sizeof scale], sizeof scale);
  return scale;
}

static void storeScale(float scale, Tensor &scales, int64_t position) {
  if (scales.elementType.isF32())
    std::memcpy(&scales.bytes[position * sizeof scale], &scale, sizeof scale);
  else
    scales.bytes[position] = std::byte{getCodes(scales).round(scale)};
}

Quantized Copy::read(int64_t piece) const {
  const Piece &place = pieces[piece];
  Quantized quantized{quantizer, place.lines.count, place.terms.count, {}, {}};
  int64_t perByte = quantizer.getTermsPerByte(), bits = 8 / perByte;
  for (int64_t at : locateTerms(piece)) {
    auto byte = static_cast<uint8_t>(data->bytes[at / perByte]);
    quantized.codes.push_back((byte >> (at % perByte * bits)) % (1 << bits));
  }
  for (int64_t at : locateBlocks(place))
    quantized.blockScales.push_back(loadScale(*blockScales, at));
  if (tensorScales)
    quantized.tensorScale = loadScale(*tensorScales, piece);
  return quantized;
}

void Copy::write(int64_t piece, const Quantized &quantized) {
  int64_t perByte = quantizer.getTermsPerByte(), bits = 8 / perByte;
  const uint8_t *code = quantized.codes.data();
  for (int64_t at : locateTerms(piece))
    data->bytes[at / perByte] |= std::byte{*code++} << (at % perByte * bits);
  const float *scale = quantized.blockScales.data();
  for (int64_t at : locateBlocks(pieces[piece]))
    storeScale(*scale++, *blockScales, at);
  if (tensorScales)
    storeScale(quantized.tensorScale, *tensorScales, piece);
}

Draws Copy::getDraws(int64_t piece, uint64_t seed, uint32_t stream) const {
  const Piece &place = pieces[piece];
  int64_t line = place.matrix * lines + place.lines.first;
  return {seed, stream, line * terms + place.terms.first, terms};
}

} // namespace halfulp::reference
