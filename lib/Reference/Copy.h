// Where each quantized matrix is in the tensors of a copy.

#ifndef HALFULP_LIB_REFERENCE_COPY_H
#define HALFULP_LIB_REFERENCE_COPY_H

#include "Groups.h"
#include "Quantized.h"

namespace halfulp::reference {

/// The matrices of a batch, or the groups, as views of the `numbers` of
/// `source`. `groupSizes` may be null.
mlir::FailureOr<std::vector<Matrix<float>>>
cutIntoPieces(mlir::Operation *op, Frame &frame, mlir::Value source,
              mlir::Value groupSizes, const std::vector<float> &numbers);

/// A copy as its *pieces*, each quantized on its own: the matrices of a batch,
/// or the groups of one matrix.
class Copy {
public:
  /// What groups cut: a row copy's lines, or a column copy's terms.
  enum class Cut { Lines, Terms };

  /// `groupSizes` may be null. Fails, naming `op`, if they do not fit the
  /// parts.
  static mlir::FailureOr<Copy> open(mlir::Operation *op, Frame &frame,
                                    const Quantizer &quantizer,
                                    mlir::ValueRange parts,
                                    mlir::Value groupSizes, Cut cut);

  int64_t size() const { return pieces.size(); }

  Quantized read(int64_t piece) const;
  void write(int64_t piece, const Quantized &quantized);

  /// The row-major positions of a piece's terms.
  Offsets locateTerms(int64_t piece) const;
  Draws getDraws(int64_t piece, uint64_t seed, uint32_t stream) const;

private:
  struct Piece {
    int64_t matrix;
    Span lines, terms;
  };

  Copy(Frame &frame, const Quantizer &quantizer, mlir::ValueRange parts);

  /// The row-major positions of a piece's block scales.
  Offsets locateBlocks(const Piece &piece) const;

  Quantizer quantizer;
  /// A part that the copy lacks is null.
  Tensor *data, *blockScales, *tensorScales;
  /// Of one matrix.
  int64_t lines, terms;
  std::vector<Piece> pieces;
};

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_COPY_H
