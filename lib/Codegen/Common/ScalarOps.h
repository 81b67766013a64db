// Emits the ops of `arith` and `math` on lanes.

#ifndef HALFULP_LIB_CODEGEN_COMMON_SCALAROPS_H
#define HALFULP_LIB_CODEGEN_COMMON_SCALAROPS_H

#include "halfulp/Codegen/Common/KernelBuilder.h"

namespace halfulp::codegen {

/// i64 for `index`. Other types stay.
mlir::Type replaceIndex(mlir::Type type);

/// Emits the scalar op `op` on `operands`, each a scalar or a vector, with
/// `index` as i64. Nothing is folded: upstream's folders call the host's libm.
llvm::SmallVector<mlir::Value> emitScalarOp(KernelBuilder &builder,
                                            mlir::Operation *op,
                                            mlir::ValueRange operands);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_SCALAROPS_H
