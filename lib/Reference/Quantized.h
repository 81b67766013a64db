// One quantized matrix, by the steps in the description of `train.quantize`.

#ifndef HALFULP_LIB_REFERENCE_QUANTIZED_H
#define HALFULP_LIB_REFERENCE_QUANTIZED_H

#include "Orders.h"
#include "halfulp/Support/Quantizer.h"

namespace halfulp::reference {

struct Quantized {
  /// The scale of the block that has this term, or 1 without blocks.
  float getBlockScale(int64_t line, int64_t term) const;
  /// What multiplies this term's value to dequantize it.
  float getScale(int64_t line, int64_t term) const;
  /// What multiplies a product's finished sum.
  float getSumScale() const;

  /// The values, with any e8m0 or e4m3 scale multiplied in, and not yet
  /// rounded.
  std::vector<float> getFactors() const;
  /// What the first `count` terms of each line stand for.
  std::vector<float> dequantize(int64_t count) const;

  Quantizer quantizer;
  /// The terms include the padding.
  int64_t lines, terms;
  /// Both are row-major, and there is one code for each term.
  std::vector<uint8_t> codes;
  std::vector<float> blockScales;
  float tensorScale = 1;
};

/// Where the terms of a matrix take their random numbers from (N12).
struct Draws {
  uint16_t operator()(int64_t line, int64_t term) const;

  uint64_t seed;
  uint32_t stream;
  /// The position of the matrix's first term in the whole copy, and the
  /// distance from one line to the next.
  int64_t first, lineStride;
};

/// The rows of `input`, each padded to `length`, and transformed if need be.
std::vector<float> getTerms(const Quantizer &quantizer, Matrix<float> input,
                            int64_t length);

/// The largest magnitude: 0 of no numbers, and NaN if one is.
float measure(Matrix<float> numbers);

/// Quantizes the rows of `input`. `amax` is taken for its largest magnitude,
/// and only a delayed quantizer reads `delayedScale`.
Quantized quantize(const Quantizer &quantizer, Matrix<float> input, float amax,
                   float delayedScale, const Draws &draws);

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_QUANTIZED_H
