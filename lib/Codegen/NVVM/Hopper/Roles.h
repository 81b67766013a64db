// The warps of a Hopper kernel, which either copy or compute.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_ROLES_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_ROLES_H

#include "../Device.h"

namespace halfulp::nvvm::hopper {

/// Four warps multiply together, each for 16 rows.
inline constexpr int64_t kGroupWarps = 4, kGroupRows = 64;

/// The first `groups` warpgroups of a block compute, and one more follows them.
inline int64_t countThreads(int64_t groups) {
  return (groups + 1) * kGroupWarps * kWarpSize;
}

/// This thread's warp, in a way that tells ptxas that all lanes agree. TMA and
/// `wgmma` take their operands from the warp's uniform registers.
Integer getUniformWarp(Device &device);

/// Has the first warp of the last group run `copy`, and the other groups
/// `compute`. The last gives them its spare registers: all but a few, or a few
/// more if it `findsMuch`. Both start from `cursor` as it is now. No barrier of
/// the block may follow.
void specialize(Device &device, bool findsMuch, Values &cursor,
                llvm::function_ref<void()> copy,
                llvm::function_ref<void()> compute);

/// Has one lane of the warp run `body`. All must call it.
void inOneLane(Device &device, llvm::function_ref<void()> body);

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_ROLES_H
