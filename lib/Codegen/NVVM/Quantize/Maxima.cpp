#include "Maxima.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

// LLVM's ops stay as they are, where `arith`'s would be widened first.
Value getLarger(Device &device, Value lhs, Value rhs) {
  return LLVM::MaximumOp::create(device.builder, lhs, rhs);
}

Value findLargest(Device &device, ValueRange terms) {
  KernelBuilder &builder = device.builder;
  Value largest;
  for (Value term : terms) {
    Value magnitude = LLVM::FAbsOp::create(builder, term);
    largest = largest ? getLarger(device, largest, magnitude) : magnitude;
  }
  Values lanes = device.unpack(builder.convert(largest, builder.getF32Type()));
  largest = lanes.pop_back_val();
  for (Value lane : lanes)
    largest = getLarger(device, largest, lane);
  return largest;
}

Value shareInWarp(Device &device, Value amax, int64_t count, int64_t stride) {
  for (int64_t distance = 1; distance < count; distance *= 2)
    amax = getLarger(device, amax, device.exchange(amax, distance * stride));
  return amax;
}

void storeLargest(Device &device, Value amax, Value memory, Integer offset) {
  KernelBuilder &builder = device.builder;
  int64_t warps = device.threads / kWarpSize;
  Value ofWarps = device.allocateShared(amax.getType(), warps);
  builder.store(shareInWarp(device, amax, kWarpSize), ofWarps, device.warp,
                builder.equal(device.lane, 0));
  device.synchronize();
  builder.when(builder.equal(device.warp, 0), [&] {
    Value own = builder.load(amax.getType(), ofWarps, device.lane % warps);
    builder.store(shareInWarp(device, own, warps), memory, offset,
                  builder.equal(device.lane, 0));
  });
}

} // namespace halfulp::nvvm::quantize
