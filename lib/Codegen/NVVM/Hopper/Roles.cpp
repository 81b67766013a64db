#include "Roles.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace halfulp::nvvm::hopper {

/// What a thread of each of three warpgroups has at first.
static constexpr int64_t kEvenRegisters = 168;

Integer getUniformWarp(Device &device) {
  // The remainder tells LLVM how few bits it has.
  return device.toInteger(device.fetch(device.toWord(device.warp), 0)) %
         static_cast<int64_t>(llvm::PowerOf2Ceil(device.threads / kWarpSize));
}

void specialize(Device &device, bool findsMuch, Values &cursor,
                function_ref<void()> copy, function_ref<void()> compute) {
  KernelBuilder &builder = device.builder;
  int64_t groups = device.threads / (kGroupWarps * kWarpSize) - 1;
  int64_t kept = findsMuch ? 56 : 40;
  // Two groups have all the registers that a thread can have anyway.
  auto setRegisters = [&](int64_t count, NVVM::SetMaxRegisterAction action) {
    if (groups > 1)
      NVVM::SetMaxRegisterOp::create(builder, count, action);
  };
  Integer warp = getUniformWarp(device);
  Values start = cursor;
  builder.branch(
      builder.less(warp, groups * kGroupWarps),
      [&] {
        setRegisters(kEvenRegisters + (kEvenRegisters - kept) / groups,
                     NVVM::SetMaxRegisterAction::increase);
        compute();
      },
      [&] {
        setRegisters(kept, NVVM::SetMaxRegisterAction::decrease);
        cursor = start;
        builder.when(builder.equal(warp, groups * kGroupWarps), copy);
      });
}

void inOneLane(Device &device, function_ref<void()> body) {
  KernelBuilder &builder = device.builder;
  builder.when(NVVM::ElectSyncOp::create(builder, builder.getI1Type(), Value()),
               body);
}

} // namespace halfulp::nvvm::hopper
