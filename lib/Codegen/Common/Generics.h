// The one form of linalg op that the back ends take.

#ifndef HALFULP_LIB_CODEGEN_COMMON_GENERICS_H
#define HALFULP_LIB_CODEGEN_COMMON_GENERICS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::codegen {

/// Makes each linalg op generics of one result and an identity output map. The
/// host cannot read a tensor, so the scalars that come from one move into the
/// generics that use them.
llvm::LogicalResult makeGenerics(mlir::func::FuncOp function);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_GENERICS_H
