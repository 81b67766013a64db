// The NVIDIA GPU back end.

#ifndef HALFULP_CODEGEN_NVVM_PASSES_H
#define HALFULP_CODEGEN_NVVM_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::nvvm {

#define GEN_PASS_DECL
#include "halfulp/Codegen/NVVM/Passes.h.inc"

/// Makes this folder's passes and pipelines known to the command line.
void registerNVVM();

} // namespace halfulp::nvvm

#endif // HALFULP_CODEGEN_NVVM_PASSES_H
