// Emits the host function that runs a planned function.

#ifndef HALFULP_LIB_CODEGEN_COMMON_ENTRY_H
#define HALFULP_LIB_CODEGEN_COMMON_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::codegen {

/// On the `tensor.empty` that is a kernel's destination: the number of the
/// function's result that it is, or else of the workspace slot that it takes.
inline constexpr llvm::StringLiteral kResultAttribute = "halfulp.result";
inline constexpr llvm::StringLiteral kSlotAttribute = "halfulp.slot";

/// Adds the `abi::Entry` called `name` beside `function`. It makes the checks,
/// allocates the results and the workspace, and calls each kernel's launcher.
void emitEntry(mlir::func::FuncOp function, const llvm::Twine &name);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_ENTRY_H
