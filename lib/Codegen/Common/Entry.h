// Emits the host function that runs a planned function.

#ifndef HALFULP_LIB_CODEGEN_COMMON_ENTRY_H
#define HALFULP_LIB_CODEGEN_COMMON_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::codegen {

/// Adds the `abi::Entry` called `name` beside `function`. It makes the checks,
/// allocates the results and the workspace, and calls each kernel's launcher.
void emitEntry(mlir::func::FuncOp function, const llvm::Twine &name);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_ENTRY_H
