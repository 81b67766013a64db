// The largest magnitude among a thread's, a warp's or a block's terms. It is
// NaN if a term is, and the same in any order.

#ifndef HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_MAXIMA_H
#define HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_MAXIMA_H

#include "../Device.h"

namespace halfulp::nvvm::quantize {

/// The larger of two magnitudes.
mlir::Value getLarger(Device &device, mlir::Value lhs, mlir::Value rhs);

/// That of all lanes of `terms`, which have one type, as an f32. 16-bit lanes
/// go two to an instruction.
mlir::Value findLargest(Device &device, mlir::ValueRange terms);

/// The largest `amax` among `count` lanes of the warp that are `stride` apart.
/// Each of them gets it.
mlir::Value shareInWarp(Device &device, mlir::Value amax, int64_t count,
                        int64_t stride = 1);

/// Has the block store its threads' largest `amax` at `memory[offset]`.
void storeLargest(Device &device, mlir::Value amax, mlir::Value memory,
                  Integer offset);

} // namespace halfulp::nvvm::quantize

#endif // HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_MAXIMA_H
