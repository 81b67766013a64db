// The tree that ends a lane sum (N10).

#ifndef HALFULP_LIB_CODEGEN_NVVM_TREE_H
#define HALFULP_LIB_CODEGEN_NVVM_TREE_H

#include "Device.h"

namespace halfulp::nvvm {

/// Combines lanes that are dealt, `width` at a time, to `threads` neighbours in
/// a warp. `lanes` are this thread's scalars, in ascending order. All three
/// counts are powers of two. Each of the threads gets the result.
mlir::Value combineLanes(Device &device, ordered::Combiner combiner,
                         Values lanes, int64_t threads = 1, int64_t width = 1);

/// `width` lanes of what `op` starts from.
mlir::Value getIdentity(Device &device, ordered::ReduceOp op,
                        int64_t width = 1);

/// One step of `op`.
mlir::Value combine(Device &device, ordered::ReduceOp op, mlir::Value lhs,
                    mlir::Value rhs);

/// Whether a reduction of `count` terms is known to be one block. The lane sum
/// of its block sums then changes nothing.
bool isOneBlock(Integer count);

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_TREE_H
