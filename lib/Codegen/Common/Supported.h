// What the back ends can compile. Each check reports the first thing that they
// cannot.

#ifndef HALFULP_LIB_CODEGEN_COMMON_SUPPORTED_H
#define HALFULP_LIB_CODEGEN_COMMON_SUPPORTED_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::codegen {

/// The function's arguments and attributes, and that it has one block.
llvm::LogicalResult checkSignature(mlir::func::FuncOp function);

/// The ops in that block.
llvm::LogicalResult checkBody(mlir::func::FuncOp function);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_SUPPORTED_H
