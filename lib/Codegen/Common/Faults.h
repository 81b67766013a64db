// Checks that can fail at run time, and their messages.

#ifndef HALFULP_LIB_CODEGEN_COMMON_FAULTS_H
#define HALFULP_LIB_CODEGEN_COMMON_FAULTS_H

#include "halfulp/Codegen/Common/KernelScope.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp::codegen {

/// Puts each check's source line into its message, since a library keeps
/// messages and not locations.
void locateFaults(mlir::func::FuncOp function);

/// Gives each check the number of its message, and returns the messages, each
/// with a zero byte after it.
std::string numberFaults(mlir::ModuleOp module);

/// The number that `check` was given, as an i32.
mlir::IntegerAttr getFaultNumber(mlir::Operation *check);

/// Emits the report that `check` has failed.
void emitFault(KernelScope &scope, mlir::Operation *check);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_FAULTS_H
