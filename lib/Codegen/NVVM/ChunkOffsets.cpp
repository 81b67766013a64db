#include "ChunkOffsets.h"

#include "halfulp/Codegen/Common/Digits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm {

using codegen::Digit;

static constexpr int64_t kPositionLimit = int64_t{1} << 31;
static constexpr int64_t kOffsetLimit = int64_t{1} << 32;

static int64_t getChunkLength(Value factor) {
  return kVectorBytes / getByteWidth(getElementTypeOrSelf(factor));
}

Value ChunkOffsets::fitWords(KernelScope &host, ValueRange factors) {
  Integer positions, chunks;
  for (Value factor : llvm::make_filter_range(factors, codegen::hasDigits)) {
    Integers sizes = host.getSizes(factor);
    Integer reach;
    for (unsigned dimension : {sizes.size() - 2, sizes.size() - 1}) {
      positions = max(positions, sizes[dimension]);
      // The stride of a single position may have wrapped.
      for (Digit digit : getDigits(host, factor, dimension))
        reach = max(reach, reach + digit.size * digit.stride);
    }
    chunks = max(chunks, reach / getChunkLength(factor));
  }
  KernelBuilder &builder = host.getBuilder();
  return builder.createOrFold<arith::AndIOp>(
      builder.less(positions, kPositionLimit),
      builder.less(chunks, kOffsetLimit));
}

ChunkOffsets::ChunkOffsets(Device &device, Value factor, unsigned dimension) {
  int64_t chunk = getChunkLength(factor);
  auto addTerm = [&](Integer period, Integer jump) {
    if (jump.isSameAs(0))
      return;
    // Rounded up, this multiplier is exact for positions of 31 bits.
    Integer shift = countBits(max(period, 1) - 1);
    Integer multiplier = divideUp(Integer(kPositionLimit) << shift, period);
    terms.push_back({device.pass(multiplier), device.pass(shift),
                     device.pass(jump / chunk)});
  };
  // `span` is where a digit's next value would lie without a jump.
  Integer period = 1, span = 0;
  if (codegen::getContiguousDimension(factor) == dimension) {
    addTerm(chunk, chunk);
    span = 1;
  }
  for (Digit digit : getDigits(device.getHostScope(), factor, dimension)) {
    // A size that turns out to be 1 may have a stride of no whole chunks.
    Integer jump = (digit.stride - span) * min(digit.size - 1, 1);
    addTerm(period, jump);
    period = period * digit.size;
    span = (span + jump) * digit.size;
  }
}

Value ChunkOffsets::at(ThreadCode &code, Integer first, Integer own,
                       int64_t constant) const {
  KernelBuilder &builder = code.builder;
  // In this order the first sum leaves the loops.
  Value invariant = code.toWord((own + constant) * 2);
  Value twice =
      arith::AddIOp::create(builder, invariant, code.toWord(first * 2));
  Value offset = code.toWord(0);
  for (const Term &term : terms) {
    // LLVM does not see through the intrinsic. Otherwise it would multiply in
    // 64 bits, and give each chunk a counter of its own for the first term.
    Value high = callIntrinsic(builder, "llvm.nvvm.mulhi.ui", twice.getType(),
                               {twice, code.toWord(term.multiplier)});
    Value quotient =
        arith::ShRUIOp::create(builder, high, code.toWord(term.shift));
    offset = arith::AddIOp::create(
        builder, offset,
        arith::MulIOp::create(builder, quotient, code.toWord(term.jump)));
  }
  return offset;
}

} // namespace halfulp::nvvm
