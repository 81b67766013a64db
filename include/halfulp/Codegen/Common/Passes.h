// Passes that both back ends share.

#ifndef HALFULP_CODEGEN_COMMON_PASSES_H
#define HALFULP_CODEGEN_COMMON_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::codegen {

#define GEN_PASS_DECL
#include "halfulp/Codegen/Common/Passes.h.inc"

/// Takes linalg and `ordered` ops on tensors to what `emitLibrary` expects.
void buildKernelPipeline(mlir::OpPassManager &passes, bool fuse,
                         bool forGpu = false);

/// Lowers what `emitLibrary` and `--train-expand-arithmetic` leave on the host
/// to the LLVM dialect.
void buildHostLoweringPipeline(mlir::OpPassManager &passes);

/// Adds what the passes that form or emit kernels depend on.
void registerKernelDialects(mlir::DialectRegistry &registry);

/// Makes this folder's passes known to the command line.
void registerCodegen();

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_PASSES_H
