// Whether a loop comes back to an element. One that does not can add to each
// only once, as a tiled elementwise addition does, and so does not sum.
// Whatever cannot be shown is taken to come back.

#ifndef HALFULP_LIB_TRANSFORMS_LINALG_REVISITS_H
#define HALFULP_LIB_TRANSFORMS_LINALG_REVISITS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace halfulp::train {

/// Whether two points of the loops of `op` may share an element of `init`.
bool revisitsElements(mlir::linalg::LinalgOp op, mlir::OpOperand &init);

/// Whether `op` reads some elements of a tensor, a vector or a memref.
bool readsPart(mlir::Operation *op);

/// Whether `write` puts back the part that `read` takes, and no other iteration
/// of `loop` has an element of that part.
bool isPrivateUpdate(mlir::Operation *loop, mlir::Operation *read,
                     mlir::Operation *write);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_LINALG_REVISITS_H
