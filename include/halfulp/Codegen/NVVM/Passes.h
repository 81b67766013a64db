// The NVIDIA GPU back end.

#ifndef HALFULP_CODEGEN_NVVM_PASSES_H
#define HALFULP_CODEGEN_NVVM_PASSES_H

#include "halfulp/Support/Target.h"
#include "mlir/Pass/Pass.h"

namespace halfulp::nvvm {

#define GEN_PASS_DECL
#include "halfulp/Codegen/NVVM/Passes.h.inc"

struct Options {
  Chip chip = Chip::Sm80;
  bool fuse = true;
  bool tune = false;
};

/// Takes linalg and `ordered` ops on tensors to host code in the LLVM dialect,
/// and a `gpu.module` in the LLVM and NVVM dialects. `createEmbedPtxPass` then
/// turns that module into PTX.
void buildPipeline(mlir::OpPassManager &passes, const Options &options);

/// Makes this folder's passes known to the command line.
void registerNVVM();

} // namespace halfulp::nvvm

#endif // HALFULP_CODEGEN_NVVM_PASSES_H
