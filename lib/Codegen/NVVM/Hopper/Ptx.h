// Instructions as text. Upstream's ops have no `wgmma` with a factor in
// registers, cannot tie registers to a fence or a wait, and take addresses of
// shared memory in 64 bits.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_PTX_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_PTX_H

#include "../Device.h"

namespace halfulp::nvvm::hopper {

/// Emits `text`, which keeps its place among all accesses to memory. In it,
/// `$n` counts through `results`, `updated` and `inputs`. Gives the results,
/// and replaces each of `updated`.
Values emitPtx(KernelBuilder &builder, const llvm::Twine &text,
               mlir::ValueRange inputs,
               llvm::ArrayRef<mlir::Value *> updated = {},
               mlir::TypeRange results = {});

/// `{$first, …}`, with `count` operands.
std::string listOperands(int64_t first, int64_t count);

/// A pointer to shared memory, as an i32.
mlir::Value getSharedAddress(KernelBuilder &builder, mlir::Value pointer);

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_PTX_H
