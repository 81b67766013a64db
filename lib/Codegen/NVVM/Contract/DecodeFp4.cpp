// `prmt` picks four of eight bytes, by the low three bits of four nibbles. So
// it looks up four magnitudes at once. Where a nibble's top bit is set, it
// fills the byte with the sign of the one that it picked.

#include "DecodeFp4.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

using codegen::kDecodedRun;

/// The upper and the lower bytes of 0, 0.5, 1, 1.5, 2, 3, 4 and 6 as bf16.
static constexpr uint64_t kUpperBytes = 0x40404040'3F3F3F00;
static constexpr uint64_t kLowerBytes = 0xC0804000'C0800000;
static constexpr uint64_t kSignBits = 0x80808080'80808080;

/// Appends two pairs of bf16, for the four nibbles at the low end of `word`.
static void decodeFour(KernelBuilder &builder, Value word, Values &pairs) {
  auto get = [&](uint64_t bits) { return getWord(builder, bits); };
  auto lookUp = [&](uint64_t table, Value nibbles) {
    return permuteBytes(builder, get(table), get(table >> 32), nibbles);
  };
  Value magnitudes = LLVM::AndOp::create(builder, word, get(0x7777));
  // A negative number gives 0xFF here, and any other 0x80.
  Value signs = LLVM::ShlOp::create(builder, lookUp(kSignBits, word), get(1));
  signs = LLVM::AndOp::create(builder, signs, get(kSignBits));
  Value upper =
      LLVM::OrOp::create(builder, lookUp(kUpperBytes, magnitudes), signs);
  Value lower = lookUp(kLowerBytes, magnitudes);
  for (uint64_t selector : {0x5140, 0x7362})
    pairs.push_back(permuteBytes(builder, lower, upper, get(selector)));
}

Value decodeFp4(Device &device, const codegen::Fp4Factor &factor,
                const Position &position) {
  KernelBuilder &builder = device.builder;
  Elements elements(device.scope, kDecodedRun);
  Value bytes = vector::DeinterleaveOp::create(
                    builder, elements.read(factor.bytes, position))
                    .getRes1();
  Type word = builder.getI32Type(), bf16 = builder.getBF16Type();
  Values pairs;
  for (Value eight : device.unpack(LLVM::BitcastOp::create(
           builder, VectorType::get(kDecodedRun / 8, word), bytes))) {
    decodeFour(builder, eight, pairs);
    decodeFour(builder,
               LLVM::LShrOp::create(builder, eight, builder.constant(word, 16)),
               pairs);
  }
  Value lanes = LLVM::BitcastOp::create(
      builder, VectorType::get(kDecodedRun, bf16), device.pack(pairs));
  if (!factor.scales)
    return lanes;
  // Each FP8 scale is a bf16, and f32 would hold the product exactly. So this
  // rounds as the factor's op does.
  return LLVM::FMulOp::create(
      builder, lanes,
      builder.convert(elements.read(factor.scales, position), bf16));
}

} // namespace halfulp::nvvm::contract
