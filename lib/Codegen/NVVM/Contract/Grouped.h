// What groups add to a contraction's kernel.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_GROUPED_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_GROUPED_H

#include "../Epilogue.h"
#include "Assignment.h"

namespace halfulp::nvvm::contract {

/// Makes `grid`, which tiles the result, large enough for any group sizes. It
/// then has a block to check those even if the result is empty.
void fitGridToGroups(KernelScope &scope, ordered::GroupedContractOp op,
                     int64_t tileRows, Integers &grid);

/// Finds the group and the tile of `block`, and calls `compute` unless that is
/// a spare one. `Complete` applies the group's scale and bias.
void computeInGroup(
    Device &device, ordered::GroupedContractOp op, const Tiling &tiling,
    llvm::ArrayRef<Integer> block,
    llvm::function_ref<void(const Assignment &, Epilogue::Complete)> compute);

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_GROUPED_H
