// The ops that only pick elements of their operand.

#ifndef HALFULP_LIB_CODEGEN_COMMON_VIEWS_H
#define HALFULP_LIB_CODEGEN_COMMON_VIEWS_H

#include "mlir/IR/Operation.h"

namespace halfulp::codegen {

/// Whether `op` is a reshape, which moves nothing in memory.
bool isReshape(mlir::Operation *op);

/// `tensor` before any reshapes.
mlir::Value skipReshapes(mlir::Value tensor);

bool isReshapeOrSlice(mlir::Operation *op);

/// The operand whose elements `op` gives unchanged, or null if it computes.
mlir::OpOperand *getViewSource(mlir::Operation *op);

/// Whether `op` is a `linalg.generic` whose columns are not its first input's.
bool movesColumns(mlir::Operation *op);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_VIEWS_H
