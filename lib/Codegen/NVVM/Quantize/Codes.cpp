// `QuantizeSteps::getCode` would give the same codes, in twice the
// instructions: too many to keep up with memory. Here only a term's rounding is
// its own. Signs and NaN are mended a word at a time.

#include "Codes.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

static constexpr uint32_t kFractionBits = 23, kDrawBits = 16;
static constexpr uint32_t kEachByte = 0x01010101, kTopBits = 0x80 * kEachByte;

namespace {

class Encoder {
public:
  Encoder(KernelBuilder &builder, Format format, ValueRange draws)
      : builder(builder), quantizer{.format = format}, draws(draws) {}

  Value encodeFp8(ValueRange products, size_t first);
  Value encodeFp4(ValueRange products, size_t first);

private:
  Value round(Value product, Value draw);
  Value gatherBytes(ValueRange words, uint32_t byte);
  std::pair<Value, Value> roundFour(ValueRange products, size_t first,
                                    size_t step);

  template <typename Op>
  Value apply(Value lhs, Value rhs) {
    return Op::create(builder, lhs, rhs);
  }
  template <typename Op>
  Value apply(Value lhs, uint32_t rhs) {
    return apply<Op>(lhs, getWord(builder, rhs));
  }
  Value toWord(Value number) {
    return LLVM::BitcastOp::create(builder, builder.getI32Type(), number);
  }
  Value toFloat(Value word) {
    return LLVM::BitcastOp::create(builder, builder.getF32Type(), word);
  }

  KernelBuilder &builder;
  Quantizer quantizer;
  ValueRange draws;
};

} // namespace

/// A word whose lowest seven bits, or with a `draw` those from bit 16 on, are
/// the code of `|product|`. That of NaN is 0x7F, or 8 in E2M1.
///
/// The magnitude is added to a number so large that its last place is the
/// format's spacing, and whose low bits already count the codes of the binades
/// below. So subnormals, and a carry into the next binade, need no case.
Value Encoder::round(Value product, Value draw) {
  const llvm::fltSemantics &semantics = quantizer.getSemantics();
  uint32_t fraction = APFloat::semanticsPrecision(semantics) - 1;
  uint32_t least = APFloat::semanticsMinExponent(semantics) + 127;
  uint32_t nanCode = quantizer.format == Format::E2M1 ? 8 : 0x7F;
  uint32_t nanMagnitude = (nanCode + ((least - 1) << fraction))
                          << (kFractionBits - fraction);
  Value clamped = apply<LLVM::MinimumOp>(
      LLVM::FAbsOp::create(builder, product),
      builder.constant(builder.getF32Type(), quantizer.getLargest()));
  Value magnitude = apply<LLVM::UMinOp>(toWord(clamped), nanMagnitude);

  uint32_t kept = fraction + (draw ? kDrawBits : 0);
  Value exponent =
      apply<LLVM::UMaxOp>(apply<LLVM::LShrOp>(magnitude, kFractionBits), least);
  Value lifted = toFloat(apply<LLVM::AddOp>(
      apply<LLVM::MulOp>(exponent, (1U << kFractionBits) + (1U << kept)),
      ((kFractionBits - kept) << kFractionBits) - (least << kept)));
  if (!draw)
    return toWord(apply<LLVM::FAddOp>(toFloat(magnitude), lifted));
  // `u < f * 2^16` holds just if `u < ceil(f * 2^16)`, which makes a carry
  // here.
  Value ceiling = callIntrinsic(builder, "llvm.nvvm.add.rp.f", lifted.getType(),
                                {toFloat(magnitude), lifted});
  return apply<LLVM::AddOp>(toWord(ceiling),
                            apply<LLVM::XOrOp>(draw, (1U << kDrawBits) - 1));
}

/// The word that has the same `byte` of each of four.
Value Encoder::gatherBytes(ValueRange words, uint32_t byte) {
  auto permute = [&](Value low, Value high, uint32_t selector) {
    return permuteBytes(builder, low, high, getWord(builder, selector));
  };
  Value low = permute(words[0], words[1], 0x40 + 0x11 * byte);
  return permute(low, permute(words[2], words[3], 0x40 + 0x11 * byte), 0x5410);
}

/// For four products that are `step` apart, a byte each: the codes of their
/// magnitudes, and their signs as the top bits.
std::pair<Value, Value> Encoder::roundFour(ValueRange products, size_t first,
                                           size_t step) {
  Values rounded, words;
  for (size_t index = first; index < first + 4 * step; index += step) {
    rounded.push_back(
        round(products[index], draws.empty() ? Value() : draws[index]));
    words.push_back(toWord(products[index]));
  }
  Value codes = draws.empty()
                    ? gatherBytes(rounded, 0)
                    : apply<LLVM::AndOp>(gatherBytes(rounded, 2), ~kTopBits);
  return {codes, apply<LLVM::AndOp>(gatherBytes(words, 3), kTopBits)};
}

Value Encoder::encodeFp8(ValueRange products, size_t first) {
  auto [codes, signs] = roundFour(products, first, 1);
  // Only NaN's code carries into the top bit, and NaN has no sign.
  Value isNumber =
      apply<LLVM::XOrOp>(apply<LLVM::AddOp>(codes, kEachByte), ~0U);
  return apply<LLVM::OrOp>(codes, apply<LLVM::AndOp>(signs, isNumber));
}

Value Encoder::encodeFp4(ValueRange products, size_t first) {
  auto [evenCodes, evenSigns] = roundFour(products, first, 2);
  auto [oddCodes, oddSigns] = roundFour(products, first + 1, 2);
  Value codes = apply<LLVM::OrOp>(evenCodes, apply<LLVM::ShlOp>(oddCodes, 4));
  Value signs = apply<LLVM::OrOp>(apply<LLVM::LShrOp>(evenSigns, 4), oddSigns);
  // NaN's code is the sign's bit alone, and it becomes +0.
  Value isNan = apply<LLVM::AndOp>(codes, 0x88 * kEachByte);
  return apply<LLVM::XOrOp>(apply<LLVM::OrOp>(codes, signs), isNan);
}

/// `cvt.rn.satfinite` takes the described steps: it saturates, keeps the sign
/// of zero, and gives 0x7F for NaN.
static Value convertPair(KernelBuilder &builder, Format format, Value low,
                         Value high) {
  return callIntrinsic(builder,
                       format == Format::E4M3 ? "llvm.nvvm.ff.to.e4m3x2.rn"
                                              : "llvm.nvvm.ff.to.e5m2x2.rn",
                       builder.getI16Type(), {high, low});
}

Value encode(Device &device, Format format, ValueRange terms, Value multiplier,
             ValueRange draws) {
  KernelBuilder &builder = device.builder;
  Values products, packed;
  for (Value term : terms)
    products.push_back(LLVM::FMulOp::create(builder, term, multiplier));
  Encoder encoder(builder, format, draws);
  if (format == Format::E2M1)
    for (size_t first = 0; first < terms.size(); first += 8)
      packed.push_back(encoder.encodeFp4(products, first));
  else if (!device.getGpu().convertsFp8 || !draws.empty())
    for (size_t first = 0; first < terms.size(); first += 4)
      packed.push_back(encoder.encodeFp8(products, first));
  else
    for (size_t first = 0; first < terms.size(); first += 2)
      packed.push_back(
          convertPair(builder, format, products[first], products[first + 1]));
  return device.pack(packed);
}

} // namespace halfulp::nvvm::quantize
