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

/// Has one thread report bad sizes, in the block whose coordinates are all 0.
void checkGroups(Device &device, ordered::GroupedContractOp op,
                 llvm::ArrayRef<Integer> block);

/// A tile of a grouped contraction. A whole warp must make it.
class GroupWork {
public:
  /// `point` is one of the grid of `tiles`.
  GroupWork(Device &device, ordered::GroupedContractOp op, Tiles tiles,
            llvm::ArrayRef<Integer> point);

  /// Applies the group's scale and bias, as an `Epilogue::Complete`.
  mlir::Value operator()(mlir::Value sums, Coordinate columns) const;

  Assignment work;
  /// False for a spare tile.
  mlir::Value exists;

private:
  Device &device;
  ordered::GroupedContractOp op;
  Integer group;
};

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_GROUPED_H
