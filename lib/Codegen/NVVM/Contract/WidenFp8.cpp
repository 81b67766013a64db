// The steps are LLVM's ops. An `arith` op that gave an f16 would make
// `--train-expand-arithmetic` round to bf16 without the GPU's instruction.

#include "WidenFp8.h"

#include "halfulp/Codegen/Common/Factors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

static constexpr int64_t kWordBytes = 4;

/// The two f16 for the `half` 0 or 1 of a `word` of FP8, as an i32.
static Value widenByCvt(KernelBuilder &builder, Value word, int64_t half,
                        Type element) {
  Value shift = builder.constant(builder.getI32Type(), half ? 16 : 0);
  Value bytes = LLVM::BitcastOp::create(
      builder, VectorType::get(2, builder.getI8Type()),
      LLVM::TruncOp::create(builder, builder.getI16Type(),
                            LLVM::LShrOp::create(builder, word, shift)));
  Value pair = NVVM::ConvertF8x2ToF16x2Op::create(
      builder, VectorType::get(2, builder.getF16Type()), bytes, /*relu=*/false,
      element);
  return LLVM::BitcastOp::create(builder, word.getType(), pair);
}

/// The same for sm_80, which has no such `cvt`.
static Value widenByBits(KernelBuilder &builder, Value word, int64_t half,
                         Type element) {
  Type type = word.getType();
  auto get = [&](uint32_t bits) { return getWord(builder, bits); };
  // E5M2 is the upper byte of an f16.
  Value upper =
      permuteBytes(builder, word, get(0), get(half ? 0x3424 : 0x1404));
  if (isa<Float8E5M2Type>(element))
    return upper;

  // One place lower, E4M3 is an f16 that is 256 times too small. Only the
  // magnitude of NaN carries into the exponent's top bit when 1 is added.
  auto keep = [&](Value bits, uint32_t mask) -> Value {
    return LLVM::AndOp::create(builder, bits, get(mask));
  };
  Value magnitude =
      keep(LLVM::LShrOp::create(builder, upper, get(1)), 0x3F803F80);
  Value nan = keep(LLVM::AddOp::create(builder, magnitude, get(0x00800080)),
                   0x40004000);
  Value small =
      LLVM::OrOp::create(builder, LLVM::OrOp::create(builder, magnitude, nan),
                         keep(upper, 0x80008000));
  Type pair = VectorType::get(2, builder.getF16Type());
  Value exact = LLVM::FMulOp::create(
      builder, LLVM::BitcastOp::create(builder, pair, small),
      LLVM::BitcastOp::create(builder, pair, get(0x5C005C00)));
  return LLVM::BitcastOp::create(builder, type, exact);
}

static Value widen(Device &device, arith::ExtFOp op) {
  KernelBuilder &builder = device.builder;
  int64_t width = codegen::getWidth(op.getIn());
  Value words = LLVM::BitcastOp::create(
      builder, codegen::getLanesType(builder.getI32Type(), width / kWordBytes),
      builder.toBits(op.getIn()));
  Values pairs;
  for (Value word : device.unpack(words))
    for (int64_t half : {0, 1})
      pairs.push_back((device.getGpu().convertsFp8 ? widenByCvt : widenByBits)(
          builder, word, half, getElementTypeOrSelf(op.getIn())));
  Value halves = LLVM::BitcastOp::create(
      builder, VectorType::get(width, builder.getF16Type()),
      device.pack(pairs));
  return builder.convert(halves, getElementTypeOrSelf(op.getType()));
}

void widenFp8InPairs(Device &device) {
  OpBuilder::InsertionGuard guard(device.builder);
  device.builder.getInsertionBlock()->walk([&](arith::ExtFOp op) {
    if (!codegen::isFp8(getElementTypeOrSelf(op.getIn())) ||
        codegen::getWidth(op.getIn()) % kWordBytes)
      return;
    device.builder.setInsertionPoint(op);
    op.replaceAllUsesWith(widen(device, op));
    op.erase();
  });
}

} // namespace halfulp::nvvm::contract
