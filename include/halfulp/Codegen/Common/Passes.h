// Passes that both back ends share.

#ifndef HALFULP_CODEGEN_COMMON_PASSES_H
#define HALFULP_CODEGEN_COMMON_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::codegen {

#define GEN_PASS_DECL
#include "halfulp/Codegen/Common/Passes.h.inc"

/// Makes this folder's passes and pipelines known to the command line.
void registerCodegen();

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_PASSES_H
