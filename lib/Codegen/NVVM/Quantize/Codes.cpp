#include "Codes.h"

#include "halfulp/Numerics/Quantize.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

/// `cvt.rn.satfinite` takes the described steps: it saturates, keeps the sign
/// of zero, and gives 0x7F for NaN.
static Value encodeInHardware(Device &device, Format format, ValueRange terms,
                              Value multiplier) {
  KernelBuilder &builder = device.builder;
  StringAttr intrinsic = builder.getStringAttr(
      format == Format::E4M3 ? "llvm.nvvm.ff.to.e4m3x2.rn"
                             : "llvm.nvvm.ff.to.e5m2x2.rn");
  Values pairs;
  for (size_t term = 0; term < terms.size(); term += 2) {
    Value low = arith::MulFOp::create(builder, terms[term], multiplier);
    Value high = arith::MulFOp::create(builder, terms[term + 1], multiplier);
    pairs.push_back(LLVM::CallIntrinsicOp::create(builder, builder.getI16Type(),
                                                  intrinsic,
                                                  ValueRange{high, low})
                        .getResult(0));
  }
  return device.pack(pairs);
}

Value encode(Device &device, Chip chip, Format format, ValueRange terms,
             Value multiplier, ValueRange draws) {
  if (chip != Chip::Sm80 && format != Format::E2M1 && draws.empty())
    return encodeInHardware(device, format, terms, multiplier);

  KernelBuilder &builder = device.builder;
  numerics::QuantizeSteps steps(builder, builder.getLoc());
  size_t bits = format == Format::E2M1 ? 4 : 8;
  Values words;
  for (auto [index, term] : llvm::enumerate(terms)) {
    Value code = steps.getCode(format, term, multiplier,
                               draws.empty() ? Value() : draws[index]);
    if (size_t shift = index * bits % 32)
      words.back() = arith::OrIOp::create(
          builder, words.back(),
          arith::ShLIOp::create(builder, code,
                                builder.constant(code.getType(), shift)));
    else
      words.push_back(code);
  }
  return device.pack(words);
}

} // namespace halfulp::nvvm::quantize
