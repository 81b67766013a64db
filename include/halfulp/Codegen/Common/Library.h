// Turns planned functions and their kernels into a library's code.

#ifndef HALFULP_CODEGEN_COMMON_LIBRARY_H
#define HALFULP_CODEGEN_COMMON_LIBRARY_H

#include "halfulp/Codegen/Common/KernelScope.h"
#include "halfulp/Codegen/Common/Services.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp::codegen {

/// The host function that runs one kernel, while a back end fills it in.
struct Launcher {
  /// Gives sizes on the host. Its builder is inside the launcher.
  KernelScope &scope;
  /// What a `KernelScope` on the device is to be made from.
  mlir::ValueRange flatArguments;
  Services &services;
};

/// Emits a kernel's device code and launches it. Returns the `abi::Status`.
using KernelEmitter =
    llvm::function_ref<mlir::FailureOr<mlir::Value>(Launcher &)>;

/// Replaces each kernel of `module` by its launcher, and each public function
/// by its `abi::Entry`. No tensor is left.
llvm::LogicalResult emitLibrary(mlir::ModuleOp module,
                                KernelEmitter emitKernel);

/// Adds a global `char[]` that holds `text` and a zero byte.
void emitString(mlir::ModuleOp module, llvm::StringRef symbol,
                llvm::StringRef text, bool exported);

/// Adds a function with an empty entry block, which is known only within the
/// library, and moves `builder` into it.
mlir::func::FuncOp emitInternalFunction(KernelBuilder &builder,
                                        mlir::ModuleOp module,
                                        const llvm::Twine &name,
                                        mlir::TypeRange arguments,
                                        mlir::TypeRange results);

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_LIBRARY_H
