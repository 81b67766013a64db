// The sizes of all tensors in a function.

#ifndef HALFULP_LIB_CODEGEN_COMMON_SIZES_H
#define HALFULP_LIB_CODEGEN_COMMON_SIZES_H

#include "halfulp/Interfaces/ShapeResolver.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::codegen {

/// Resolves the tensors of `function`, whose checks are in place, with the
/// results of each call having the shapes of its destinations.
ShapeResolver resolveSizes(mlir::func::FuncOp function);

/// An empty tensor of the type and the sizes of `like`.
mlir::Value createEmptyLike(mlir::OpBuilder &builder, ShapeResolver &sizes,
                            mlir::Value like);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_SIZES_H
