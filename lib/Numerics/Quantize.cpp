#include "halfulp/Numerics/Quantize.h"

#include "Emitted.h"
#include "halfulp/Numerics/Philox.h"

using namespace mlir;

namespace halfulp::numerics {

using Float = Emitted<float>;
using Word = Emitted<uint32_t>;

constexpr float kLargest = std::numeric_limits<float>::max();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr uint32_t kFractionBits = 23;
constexpr uint32_t kExponentMask = 0xFFU << kFractionBits;
constexpr uint32_t kDrawBits = 16, kLargestDraw = (1U << kDrawBits) - 1;
constexpr uint32_t kNanCode = 0x7F, kNanE8M0 = 0xFF;

namespace {

/// Where a format's numbers lie among those of f32.
struct Grid {
  explicit Grid(Format format) {
    Quantizer quantizer = {.format = format};
    const llvm::fltSemantics &semantics = quantizer.getSemantics();
    width = APFloat::getSizeInBits(semantics);
    fractionBits = APFloat::semanticsPrecision(semantics) - 1;
    smallestNormal = APFloat::getSmallestNormalized(semantics).convertToFloat();
    largest = quantizer.getLargest();
  }

  /// The power of two whose binade is spaced as the format is around
  /// `magnitude`.
  Word getBinade(Word magnitude) const;
  /// What to add to a binade's bits to make it so large that its last place is
  /// the format's, or `extraBits` below that.
  uint32_t getLift(uint32_t extraBits = 0) const {
    return (kFractionBits - fractionBits - extraBits) << kFractionBits;
  }

  uint32_t width, fractionBits;
  float smallestNormal, largest;
};

} // namespace

/// Both are below 2^31, and every target has the signed form.
template <typename Op>
static Word choose(Word a, Word b) {
  Emitter &emitter = a.getEmitter();
  return {emitter, emitter.create<Op>(a.getValue(), b.materialize(emitter))};
}

static Word magnitudeOf(Float x) { return bitCast<uint32_t>(x) & 0x7FFFFFFFU; }

Word Grid::getBinade(Word magnitude) const {
  return choose<arith::MaxSIOp>(magnitude & kExponentMask,
                                bitCast<uint32_t>(smallestNormal));
}

/// NaN becomes the largest number too.
static Word clampMagnitude(const Grid &grid, Float x) {
  return choose<arith::MinSIOp>(magnitudeOf(x),
                                bitCast<uint32_t>(grid.largest));
}

/// The code of a magnitude, rounded to nearest even or by `draw`.
///
/// Adding a lifted binade rounds to the format's spacing, and leaves the number
/// of such steps in the sum's low bits. With the codes of the binades below,
/// that is the code: subnormals and a carry into the next binade need no case.
static Word roundMagnitude(const Grid &grid, Word magnitude,
                           std::optional<Word> draw) {
  Word binade = grid.getBinade(magnitude);
  Float x = bitCast<float>(magnitude);
  uint32_t shift = kFractionBits - grid.fractionBits;
  uint32_t mask = (1U << (grid.width - 1)) - 1;
  // Cancels the exponent's bias modulo the codes. It is even, so ties stay put.
  uint32_t start = -(bitCast<uint32_t>(grid.smallestNormal) >> shift) & mask;
  if (!draw) {
    Float sum = x + bitCast<float>(binade + (grid.getLift() + start));
    return (bitCast<uint32_t>(sum) + (binade >> shift)) & mask;
  }
  // `u < f * 2^16` holds just if `u < ceil(f * 2^16)`, which makes a carry
  // here.
  Float lifted = bitCast<float>(binade + grid.getLift(kDrawBits));
  Float sum = x + lifted;
  Word ceiling = bitCast<uint32_t>(sum) + convert<uint32_t>(sum - lifted < x);
  Word steps = (ceiling + ((start << kDrawBits) + kLargestDraw) - *draw);
  return ((steps >> kDrawBits) + (binade >> shift)) & mask;
}

/// The value of the code that `roundMagnitude` gives without a draw.
static Float roundToGrid(const Grid &grid, Word magnitude) {
  Float lifted = bitCast<float>(grid.getBinade(magnitude) + grid.getLift());
  return bitCast<float>(magnitude) + lifted - lifted;
}

static Emitted<bool> isFinite(Float amax) { return amax < kInfinity; }

/// `min(limit / amax)`, or 1 if `amax` is 0 or not finite.
static Float fitInto(float limit, Float amax) {
  Float quotient = atMost(limit / amax, kLargest);
  return select(isFinite(amax), select(amax == 0.0F, 1.0F, quotient), 1.0F);
}

static QuantizeSteps::Scale withReciprocal(Float multiplier, Float amax) {
  Float reciprocal = 1.0F / multiplier;
  return {multiplier.getValue(),
          select(isFinite(amax), reciprocal, kNan).getValue()};
}

/// The rules `current` and `power_of_two`.
static QuantizeSteps::Scale getF32Scale(const Quantizer &quantizer,
                                        Float amax) {
  Float multiplier = fitInto(quantizer.getLargest(), amax);
  if (quantizer.scale == ScaleRule::PowerOfTwo)
    multiplier = bitCast<float>(bitCast<uint32_t>(multiplier) & kExponentMask);
  return withReciprocal(multiplier, amax);
}

static QuantizeSteps::Scale getE8M0Scale(const Quantizer &quantizer,
                                         Float amax) {
  Float least = amax * (1 / quantizer.getLargest());
  Word above =
      (bitCast<uint32_t>(least) + ((1U << kFractionBits) - 1)) >> kFractionBits;
  Word code = select(least > 0x1p-127F, above, 0U);
  Float multiplier = bitCast<float>((2 * 127U - code) << kFractionBits);
  Emitted<bool> isSound = isFinite(amax);
  return {select(isSound, multiplier, 1.0F).getValue(),
          select(isSound, code, kNanE8M0).getValue()};
}

static QuantizeSteps::Scale getE4M3Scale(const Quantizer &quantizer, Float amax,
                                         Float whole) {
  Grid grid(Format::E4M3);
  Word magnitude =
      clampMagnitude(grid, amax * (whole * (1 / quantizer.getLargest())));
  Word code = roundMagnitude(grid, magnitude, std::nullopt);
  Float stored = roundToGrid(grid, magnitude);
  Float multiplier = atMost(1.0F / (stored * (1.0F / whole)), kLargest);
  Emitted<bool> isSound = isFinite(amax);
  return {select(isSound, multiplier, 1.0F).getValue(),
          select(isSound, code, kNanCode).getValue()};
}

Value QuantizeSteps::getMagnitude(Value term) {
  Emitter emitter(builder, location, term.getType());
  return magnitudeOf(emitter.wrap<float>(term)).getValue();
}

Value QuantizeSteps::getLarger(Value magnitude, Value other) {
  return arith::MaxSIOp::create(builder, location, magnitude, other);
}

Value QuantizeSteps::getAmax(Value magnitude) {
  Emitter emitter(builder, location, magnitude.getType());
  return bitCast<float>(emitter.wrap<uint32_t>(magnitude)).getValue();
}

QuantizeSteps::Scale QuantizeSteps::getTensorScale(const Quantizer &quantizer,
                                                   Value amax, Value delayed) {
  Emitter emitter(builder, location, amax.getType());
  Float largest = emitter.wrap<float>(amax);
  if (quantizer.scale == ScaleRule::Delayed)
    return withReciprocal(emitter.wrap<float>(delayed), largest);
  if (quantizer.scale != ScaleRule::E4M3)
    return getF32Scale(quantizer, largest);
  float limit = Grid(Format::E4M3).largest * quantizer.getLargest();
  return {fitInto(limit, largest).getValue(),
          select(isFinite(largest), largest, kNan).getValue()};
}

QuantizeSteps::Scale QuantizeSteps::getBlockScale(const Quantizer &quantizer,
                                                  Value amax, Value whole) {
  Emitter emitter(builder, location, amax.getType());
  Float largest = emitter.wrap<float>(amax);
  if (quantizer.scale == ScaleRule::E8M0)
    return getE8M0Scale(quantizer, largest);
  if (quantizer.scale == ScaleRule::E4M3)
    return getE4M3Scale(quantizer, largest, emitter.wrap<float>(whole));
  return getF32Scale(quantizer, largest);
}

Value QuantizeSteps::getCode(Format format, Value term, Value multiplier,
                             Value draw) {
  Emitter emitter(builder, location, term.getType());
  Grid grid(format);
  Float x = emitter.wrap<float>(term) * emitter.wrap<float>(multiplier);
  std::optional<Word> word;
  if (draw)
    word = emitter.wrap<uint32_t>(draw);
  Word code = roundMagnitude(grid, clampMagnitude(grid, x), word);
  code = code | (bitCast<uint32_t>(x) >> 31 << (grid.width - 1));
  return select(isNan(x), format == Format::E2M1 ? 0U : kNanCode, code)
      .getValue();
}

Value QuantizeSteps::getDraw(Value seed, uint32_t stream, Value position) {
  Emitter emitter(builder, location, position.getType());
  auto index = emitter.wrap<uint64_t>(position);
  Word word = randomBits(emitter.wrap<uint64_t>(seed), stream, index >> 1);
  Word shift = (convert<uint32_t>(index) & 1U) * kDrawBits;
  return (word >> shift & kLargestDraw).getValue();
}

std::array<Value, kDrawsPerBlock>
QuantizeSteps::getDraws(Value seed, Value stream, Value block) {
  Emitter emitter(builder, location, block.getType());
  std::array<Value, kDrawsPerBlock> draws;
  for (auto [index, word] : llvm::enumerate(randomBlock(
           emitter.wrap<uint64_t>(seed), emitter.wrap<uint32_t>(stream),
           emitter.wrap<uint64_t>(block)))) {
    draws[2 * index] = (word & kLargestDraw).getValue();
    draws[2 * index + 1] = (word >> kDrawBits).getValue();
  }
  return draws;
}

void QuantizeSteps::transform(MutableArrayRef<Value> terms) {
  assert(terms.size() == kHadamardTerms);
  Emitter emitter(builder, location, terms[0].getType());
  for (auto [index, term] : llvm::enumerate(terms))
    if (kHadamardSigns >> index & 1)
      term = emitter.create<arith::NegFOp>(term);
  for (size_t half = 1; half < terms.size(); half *= 2)
    for (size_t index = 0; index < terms.size(); ++index)
      if (!(index & half)) {
        Float a = emitter.wrap<float>(terms[index]);
        Float b = emitter.wrap<float>(terms[index + half]);
        terms[index] = (a + b).getValue();
        terms[index + half] = (a - b).getValue();
      }
  for (Value &term : terms) {
    Value rounded = emitter.create<arith::TruncFOp>(
        emitter.getType(builder.getBF16Type()),
        (emitter.wrap<float>(term) * 0.25F).getValue());
    term = emitter.create<arith::ExtFOp>(emitter.getType<float>(), rounded);
  }
}

} // namespace halfulp::numerics
