// Working on a function in the form that --train-prepare-linalg leaves.

#ifndef HALFULP_LIB_CODEGEN_COMMON_PREPARED_H
#define HALFULP_LIB_CODEGEN_COMMON_PREPARED_H

#include "halfulp/Interfaces/ShapeResolver.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::codegen {

/// Reports a function that is not in that form.
llvm::LogicalResult checkPrepared(mlir::func::FuncOp function);

/// Resolves the tensors of `function`, whose checks are in place, with the
/// results of each call having the shapes of its destinations. A size may be
/// defined after its tensor, so it is of use only at the function's end.
ShapeResolver resolveSizes(mlir::func::FuncOp function);

/// Visits each op of `body` when `sizes` has resolved it and no later op. So
/// every size is defined before the op, and may be used in front of it. An op
/// whose uses `visit` replaces is erased, so `sizes` is of no use afterwards.
void resolveInOrder(mlir::Block &body, ShapeResolver &sizes,
                    llvm::function_ref<void(mlir::Operation &)> visit);

/// An empty tensor of the type and the sizes of `like`.
mlir::Value createEmptyLike(mlir::OpBuilder &builder, ShapeResolver &sizes,
                            mlir::Value like);

/// A generic that copies `source`, read through `map`, to `destination`.
mlir::Value createCopy(mlir::OpBuilder &builder, mlir::Value source,
                       mlir::AffineMap map, mlir::Value destination);

/// The map that swaps the last two dimensions of `tensor`.
mlir::AffineMap getSwap(mlir::Value tensor);

/// An empty tensor like `tensor` with those two swapped, and such a view of it.
mlir::Value createTransposedEmpty(mlir::OpBuilder &builder,
                                  ShapeResolver &sizes, mlir::Value tensor);
mlir::Value createTranspose(mlir::OpBuilder &builder, ShapeResolver &sizes,
                            mlir::Value tensor);

/// The factors of the transpose of the `ordered.contract` `product`, and then
/// their scales if it has any.
llvm::SmallVector<mlir::Value> createSwappedFactors(mlir::OpBuilder &builder,
                                                    ShapeResolver &sizes,
                                                    mlir::Operation *product);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_PREPARED_H
