// The column `saved` of the table (N9).

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_SAVECOPIES_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_SAVECOPIES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::train {

/// Has forward make each copy of a layer's input that is to be saved, so that
/// backward reads nothing else of that input. Gives the reason for each value
/// that the table says to save.
llvm::DenseMap<mlir::Value, std::string>
placeCopies(mlir::func::FuncOp function);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_SAVECOPIES_H
