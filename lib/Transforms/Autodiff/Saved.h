// Reads what `select-saved-operands` wrote on a backward function (N9).

#ifndef HALFULP_LIB_TRANSFORMS_AUTODIFF_SAVED_H
#define HALFULP_LIB_TRANSFORMS_AUTODIFF_SAVED_H

#include "halfulp/Dialect/Train/Dialect.h"

namespace halfulp::train {

/// The reason for saving a value that the forward function returns anyway.
inline constexpr llvm::StringLiteral kOwnResultReason =
    "a result, which exists anyway";

/// The function that saves for `backward`, or null.
mlir::func::FuncOp getForward(mlir::func::FuncOp backward);

/// Where `value` comes from, if it is an argument that the forward function
/// saves. Null for any other value.
SavedAttr getSaved(mlir::Value value);

/// The forward function's value that a saved argument is. Any other value is
/// given back, and so is one whose forward function is not known.
mlir::Value followSaved(mlir::Value value);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_AUTODIFF_SAVED_H
