#include "Quantized.h"

#include "Codes.h"
#include "Elements.h"
#include "halfulp/Numerics/Philox.h"

using namespace mlir;

namespace halfulp::reference {

using Limits = std::numeric_limits<float>;

/// The largest block scale under the rule `e4m3`.
static constexpr float kLargestE4M3 = 448;

//===----------------------------------------------------------------------===//
// Terms
//===----------------------------------------------------------------------===//

static void transform(MutableArrayRef<float> terms) {
  for (auto [j, term] : llvm::enumerate(terms))
    term *= (kHadamardSigns >> j) & 1 ? -1.0F : 1.0F;
  for (int64_t h = 1; h < kHadamardTerms; h *= 2)
    for (int64_t j = 0; j < kHadamardTerms; ++j)
      if ((j & h) == 0) {
        float a = terms[j], b = terms[j + h];
        terms[j] = a + b;
        terms[j + h] = a - b;
      }
  for (float &term : terms)
    term *= 0.25F;
}

std::vector<float> getTerms(const Quantizer &quantizer, Matrix<float> input,
                            int64_t length) {
  std::vector<float> terms(input.rows * length);
  for (int64_t line = 0; line < input.rows; ++line)
    for (int64_t term = 0; term < input.columns; ++term)
      terms[line * length + term] = input(line, term);
  if (!quantizer.hadamard)
    return terms;
  for (size_t first = 0; first < terms.size(); first += kHadamardTerms)
    transform(MutableArrayRef(terms).slice(first, kHadamardTerms));
  return roundTo(BFloat16Type::get(input.type.getContext()), terms);
}

float measure(Matrix<float> numbers) {
  float largest = 0;
  for (int64_t row = 0; row < numbers.rows; ++row)
    for (int64_t column = 0; column < numbers.columns; ++column)
      largest = maximum(largest, std::fabs(numbers(row, column)));
  return largest;
}

//===----------------------------------------------------------------------===//
// Scales
//===----------------------------------------------------------------------===//

namespace {
struct Scale {
  float multiplier, stored;
};
} // namespace

static float keepFinite(float x) { return std::min(x, Limits::max()); }

static float floorToPowerOfTwo(float x) {
  return std::ldexp(1.0F, std::ilogb(x));
}

/// The scale of a block whose amax is `block`, in a matrix whose amax is
/// `whole`.
static Scale chooseScale(const Quantizer &quantizer, float block, float whole,
                         float delayed) {
  if (!std::isfinite(block))
    return {quantizer.scale == ScaleRule::Delayed ? delayed : 1,
            Limits::quiet_NaN()};
  float largest = quantizer.getLargest();
  switch (quantizer.scale) {
  case ScaleRule::Delayed:
    return {delayed, 1 / delayed};
  case ScaleRule::Current:
  case ScaleRule::PowerOfTwo: {
    float s = block == 0 ? 1 : keepFinite(largest / block);
    if (quantizer.scale == ScaleRule::PowerOfTwo)
      s = floorToPowerOfTwo(s);
    return {s, 1 / s};
  }
  case ScaleRule::E8M0: {
    float least = std::max(block * (1 / largest), 0x1p-127F);
    float power = floorToPowerOfTwo(least);
    if (power < least)
      power *= 2;
    return {1 / power, power};
  }
  case ScaleRule::E4M3: {
    float global = whole == 0 || !std::isfinite(whole)
                       ? 1
                       : keepFinite((kLargestE4M3 * largest) / whole);
    const Codes &e4m3 = Codes::get(APFloat::Float8E4M3FN());
    float d = e4m3.widen(e4m3.round(block * (global * (1 / largest))));
    return {keepFinite(1 / (d * (1 / global))), d};
  }
  }
  llvm_unreachable("unknown scale rule");
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

uint16_t Draws::operator()(int64_t line, int64_t term) const {
  uint64_t position = first + line * lineStride + term;
  uint32_t word = numerics::randomBits(seed, stream, position / 2);
  return position % 2 ? word >> 16 : word;
}

Quantized quantize(const Quantizer &quantizer, Matrix<float> input, float amax,
                   float delayedScale, const Draws &draws) {
  int64_t length = llvm::alignTo(input.columns, quantizer.getTermMultiple());
  std::vector<float> numbers = getTerms(quantizer, input, length);
  Matrix<float> terms(input.type, numbers, input.rows, length);
  if (quantizer.hadamard)
    amax = measure(terms);

  Quantized result{quantizer, input.rows, length, {}, {}};
  result.codes.resize(numbers.size());
  const Codes &codes = Codes::get(quantizer.getSemantics());
  auto roundBlock = [&](int64_t top, int64_t left, Matrix<float> block,
                        float blockAmax) {
    Scale scale = chooseScale(quantizer, blockAmax, amax, delayedScale);
    for (int64_t line = top; line < top + block.rows; ++line)
      for (int64_t term = left; term < left + block.columns; ++term)
        result.codes[line * length + term] =
            codes.round(terms(line, term) * scale.multiplier,
                        quantizer.stochastic ? std::optional(draws(line, term))
                                             : std::nullopt);
    return scale.stored;
  };

  if (!quantizer.hasBlockScales()) {
    result.tensorScale = roundBlock(0, 0, terms, amax);
    return result;
  }
  for (int64_t top = 0; top < input.rows; top += quantizer.blockLines)
    for (int64_t left = 0; left < length; left += quantizer.blockTerms) {
      Matrix<float> block = terms.takeRows(top, quantizer.blockLines)
                                .takeColumns(left, quantizer.blockTerms);
      result.blockScales.push_back(
          roundBlock(top, left, block, measure(block)));
    }
  if (quantizer.hasTensorScale())
    result.tensorScale = std::isfinite(amax) ? amax : Limits::quiet_NaN();
  return result;
}

//===----------------------------------------------------------------------===//
// What the values stand for
//===----------------------------------------------------------------------===//

/// Under the rule `e4m3`, this makes a scale of a stored amax.
static float getUnit(const Quantizer &quantizer) {
  return 1 / (kLargestE4M3 * quantizer.getLargest());
}

float Quantized::getBlockScale(int64_t line, int64_t term) const {
  if (!quantizer.hasBlockScales())
    return 1;
  return blockScales[line / quantizer.blockLines *
                         (terms / quantizer.blockTerms) +
                     term / quantizer.blockTerms];
}

float Quantized::getScale(int64_t line, int64_t term) const {
  // Under any other rule, two of the three scales are 1.
  float unit = quantizer.scale == ScaleRule::E4M3 ? getUnit(quantizer) : 1;
  return (getBlockScale(line, term) * tensorScale) * unit;
}

float Quantized::getSumScale() const {
  return quantizer.scale == ScaleRule::E4M3 ? tensorScale * getUnit(quantizer)
                                            : tensorScale;
}

std::vector<float> Quantized::getFactors() const {
  const Codes &format = Codes::get(quantizer.getSemantics());
  std::vector<float> factors;
  for (int64_t line = 0; line < lines; ++line)
    for (int64_t term = 0; term < terms; ++term)
      factors.push_back(
          format.widen(codes[line * terms + term]) *
          (quantizer.foldsScales() ? getBlockScale(line, term) : 1));
  return factors;
}

std::vector<float> Quantized::dequantize(int64_t count) const {
  const Codes &format = Codes::get(quantizer.getSemantics());
  std::vector<float> numbers;
  for (int64_t line = 0; line < lines; ++line)
    for (int64_t term = 0; term < count; ++term)
      numbers.push_back(format.widen(codes[line * terms + term]) *
                        getScale(line, term));
  return numbers;
}

} // namespace halfulp::reference
