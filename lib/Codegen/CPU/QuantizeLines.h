// Turns terms in scratch memory into a quantized copy.

#ifndef HALFULP_LIB_CODEGEN_CPU_QUANTIZELINES_H
#define HALFULP_LIB_CODEGEN_CPU_QUANTIZELINES_H

#include "Lookahead.h"
#include "halfulp/Codegen/Common/Quantize.h"
#include "halfulp/Numerics/Quantize.h"

namespace halfulp::cpu {

/// The largest magnitude in each lane, over the vectors that cover the first
/// `rows` and `columns` of `terms`. `rows` is a multiple of `kHadamardTerms`.
mlir::Value findLargest(KernelBuilder &builder, const Matrix &terms,
                        Integer rows, Integer columns, int64_t width);

/// Writes a *strip* of a copy's lines at a time. Each lane has a line of its
/// own, so scales, draws and the packing of codes need no step across lanes.
/// Only the finished words, of four or eight codes, are turned.
class LineQuantizer {
public:
  /// Reserves room for strips of up to `tileTerms` terms.
  LineQuantizer(KernelScope &scope, Scratch &scratch, ordered::QuantizeOp op,
                const ordered::QuantizeOp::Copy &copy, int64_t width,
                int64_t tileTerms);

  const Quantizer &getQuantizer() const { return copy.quantizer; }
  int64_t getStripLines() const {
    return std::max(width, copy.quantizer.blockLines);
  }

  /// Where a strip or a tile lies in the copy. `terms` are whole blocks.
  struct Place {
    Integer matrix;
    Range lines, terms;
  };

  /// Starts a tile. `each` is its position among the multipliers.
  /// `ahead`, unless null, is kept advancing as fast as terms are rounded.
  void start(const Task &task, const Position &each, const Lookahead *ahead);
  /// `strip` has a row for each term and a column for each line, and zeros
  /// beyond the last line.
  void write(const Matrix &strip, const Place &place);
  /// Gives `lines` of the only matrix zero bytes, from `term` to their end.
  void clearFrom(Range lines, Integer term);

private:
  /// Keeps the stored scale of `block` in `scales`, and gives its multiplier.
  mlir::Value scale(const Matrix &terms, Integer block);
  /// Keeps the codes of `kDrawsPerBlock` terms from `term` on in `words`.
  void encode(const Matrix &strip, const Place &place, Integer line,
              Integer term, mlir::Value multiplier);
  /// Copies a line's words or scales, which `get` gives by their number in
  /// `place`, to the result.
  void storeWords(const Place &place, Integer line,
                  llvm::function_ref<mlir::Value(Integer)> get);
  void storeScales(const Place &place, Integer line,
                   llvm::function_ref<mlir::Value(Integer)> get);

  int64_t getTermsPerWord() const {
    return sizeof(int32_t) * copy.quantizer.getTermsPerByte();
  }
  /// The type in which `scales` holds a stored scale.
  mlir::Type getScaleType() const {
    return copy.quantizer.foldsScales() ? mlir::Type(builder.getI32Type())
                                        : builder.getF32Type();
  }
  /// The number of a line of `place` among those of all matrices.
  Integer getLine(const Place &place, Integer line) const;
  /// The terms of a whole line, with its padding.
  Integer getLineTerms() const;

  KernelScope &scope;
  KernelBuilder &builder;
  numerics::QuantizeSteps steps;
  ordered::QuantizeOp op;
  ordered::QuantizeOp::Copy copy;
  int64_t width, tileWords;
  Integer wordsOffset, turnedOffset, scalesOffset;
  /// `words` and `scales` have a column for each line, and `turned` a row.
  Matrix words, turned, scales;
  /// The tile's multiplier, the seed and the stream in each lane, or null.
  mlir::Value whole, seed, stream;
  const Lookahead *lookahead = nullptr;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_QUANTIZELINES_H
