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
  bool isAlong = codegen::getContiguousDimension(factor) == dimension;
  if (isAlong)
    length = chunk;
  else
    stride = 0;

  // `span` is where a digit's next value would lie without a jump.
  Integer period = 1, span = isAlong ? 1 : 0;
  for (Digit digit : getDigits(device.getHostScope(), factor, dimension)) {
    // A size that turns out to be 1 may have a stride of no whole chunks.
    Integer jump = (digit.stride - span) * min(digit.size - 1, 1);
    if (period.isSameAs(1)) {
      if (!isAlong)
        stride = device.pass(jump / chunk);
    } else if (!jump.isSameAs(0)) {
      // Rounded up, this multiplier is exact for positions of 31 bits.
      Integer shift = countBits(max(period, 1) - 1);
      Integer multiplier = divideUp(Integer(kPositionLimit) << shift, period);
      carries.push_back({device.pass(multiplier), device.pass(shift),
                         device.pass(jump / chunk)});
    }
    period = period * digit.size;
    span = (span + jump) * digit.size;
  }
}

static Value toWord(KernelBuilder &builder, Integer integer) {
  return builder.createOrFold<arith::TruncIOp>(builder.getI32Type(),
                                               builder.get(integer));
}

Value ChunkOffsets::divide(KernelBuilder &builder, Value position,
                           const Carry &carry) {
  // LLVM would make a product of 64 bits out of `arith.mului_extended`.
  if (!carry.multiplier.isSameAs(kPositionLimit))
    position =
        LLVM::CallIntrinsicOp::create(
            builder, position.getType(),
            builder.getStringAttr("llvm.nvvm.mulhi.ui"),
            ValueRange{arith::AddIOp::create(builder, position, position),
                       toWord(builder, carry.multiplier)})
            .getResult(0);
  return arith::ShRUIOp::create(builder, position,
                                toWord(builder, carry.shift));
}

Value ChunkOffsets::at(KernelBuilder &builder, Integer first, Integer own,
                       int64_t constant) const {
  // In this order the first sum leaves the loops.
  Value position = arith::AddIOp::create(
      builder, toWord(builder, own + constant), toWord(builder, first));
  Value offset = arith::MulIOp::create(
      builder,
      arith::DivUIOp::create(builder, position, toWord(builder, length)),
      toWord(builder, stride));
  for (const Carry &carry : carries)
    offset = arith::AddIOp::create(
        builder, offset,
        arith::MulIOp::create(builder, divide(builder, position, carry),
                              toWord(builder, carry.jump)));
  return offset;
}

} // namespace halfulp::nvvm
