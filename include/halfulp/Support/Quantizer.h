// How one operand of a product becomes 8-bit or 4-bit numbers and their scales.

#ifndef HALFULP_SUPPORT_QUANTIZER_H
#define HALFULP_SUPPORT_QUANTIZER_H

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/Hashing.h"

#include <algorithm>

namespace mlir {
class AsmParser;
class AsmPrinter;
} // namespace mlir

namespace halfulp {

enum class Format { E4M3, E5M2, E2M1 };

/// The description of `train.quantize` has the steps of each rule.
enum class ScaleRule { Delayed, Current, PowerOfTwo, E8M0, E4M3 };

/// The Hadamard transform takes this many terms at a time, and first negates
/// term `j` if bit `j` of `kHadamardSigns` is set: `+++-+------+-+--`.
inline constexpr int64_t kHadamardTerms = 16;
inline constexpr uint16_t kHadamardSigns = 0b1101'0111'1110'1000;

/// A quantized copy is a matrix of *lines*, each of the *terms* that a product
/// sums over.
struct Quantizer {
  Format format = Format::E4M3;
  ScaleRule scale = ScaleRule::Current;
  /// What one scale covers. Both are 0 for the whole matrix.
  int64_t blockLines = 0, blockTerms = 0;
  bool stochastic = false, hadamard = false;

  bool operator==(const Quantizer &) const = default;

  bool hasBlockScales() const { return blockTerms; }
  bool hasTensorScale() const {
    return !blockTerms || scale == ScaleRule::E4M3;
  }
  /// Whether a product multiplies the block scales into its factor. Any others
  /// multiply the sums of chains.
  bool foldsScales() const {
    return scale == ScaleRule::E8M0 || scale == ScaleRule::E4M3;
  }
  bool scalesChains() const { return hasBlockScales() && !foldsScales(); }
  /// Whether a product cannot take the data as they are, and makes bf16 of
  /// them.
  bool needsDecoding() const { return foldsScales() || format == Format::E2M1; }
  /// A copy is its data, then its block scales and its tensor scale if it has
  /// them.
  unsigned countParts() const {
    return 1 + hasBlockScales() + hasTensorScale();
  }
  /// Zeros pad a line to a multiple of this.
  int64_t getTermMultiple() const {
    return std::max(blockTerms, kHadamardTerms);
  }
  int64_t getTermsPerByte() const { return format == Format::E2M1 ? 2 : 1; }

  /// The format's largest number.
  float getLargest() const;
  const llvm::fltSemantics &getSemantics() const;
  /// The element type of each part.
  llvm::SmallVector<mlir::Type, 3>
  getPartTypes(mlir::MLIRContext *context) const;

  /// Why no op can take this quantizer. Empty if one can.
  llvm::StringRef findFault() const;

  /// `<e2m1, scale = e4m3, block = 1x16, stochastic, hadamard>`, without the
  /// brackets.
  static llvm::ParseResult parse(mlir::AsmParser &parser, Quantizer &parsed);
  void print(mlir::AsmPrinter &printer) const;
};

llvm::hash_code hash_value( // NOLINT(readability-identifier-naming)
    const Quantizer &quantizer);

} // namespace halfulp

#endif // HALFULP_SUPPORT_QUANTIZER_H
