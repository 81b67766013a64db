// Widens FP8 two numbers at a time.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_WIDENFP8_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_WIDENFP8_H

#include "../Device.h"

namespace halfulp::nvvm::contract {

/// Rewrites each `arith.extf` of a vector of E4M3 or E5M2 that `device` has
/// built so far in its current block. `--train-expand-arithmetic` would take
/// several instructions for each lane, too many to hide behind the tensor
/// cores.
void widenFp8InPairs(Device &device);

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_WIDENFP8_H
