// What kernels are fitted to on each chip.

#ifndef HALFULP_LIB_CODEGEN_NVVM_GPU_H
#define HALFULP_LIB_CODEGEN_NVVM_GPU_H

#include "halfulp/Support/Target.h"

namespace halfulp::nvvm {

struct Gpu {
  /// Of the chip's best-known GPU. A launcher can ask for the true number.
  int64_t multiprocessors;
  /// The most shared memory of a block, and of each of two on a multiprocessor.
  int64_t maxSharedBytes, halfSharedBytes;
  /// Whether it has `cvt` to and from FP8.
  bool convertsFp8;
};

/// An A100, an L40S or an H100. `chip` is no CPU.
constexpr Gpu getUsualGpu(Chip chip) {
  constexpr int64_t kKiB = 1024;
  // A block of an A100 may have 163 KiB, but the PTX for it also runs on 8.6.
  if (chip == Chip::Sm80)
    return {108, 99 * kKiB, 81 * kKiB, false};
  if (chip == Chip::Sm89)
    return {142, 99 * kKiB, 49 * kKiB, true};
  return {132, 227 * kKiB, 113 * kKiB, true};
}

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_GPU_H
