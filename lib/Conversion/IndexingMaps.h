// What the maps of another compiler's linalg ops say.

#ifndef HALFULP_LIB_CONVERSION_INDEXINGMAPS_H
#define HALFULP_LIB_CONVERSION_INDEXINGMAPS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace halfulp::conversion {

/// Whether each point of `op` has an element of its own in every result.
bool isElementwise(mlir::linalg::LinalgOp op);

/// The loops that run through the elements of `init` once, in row-major order.
/// Nothing if the map of `init` repeats or skips elements.
std::optional<llvm::SmallVector<int64_t>>
getCoveringLoops(mlir::linalg::LinalgOp op, mlir::OpOperand &init);

/// Whether each element of `init` is the result of one point of the loops.
bool isComputedOnce(mlir::linalg::LinalgOp op, mlir::OpOperand &init);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_INDEXINGMAPS_H
