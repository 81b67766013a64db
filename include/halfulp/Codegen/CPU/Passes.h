// The CPU back end.

#ifndef HALFULP_CODEGEN_CPU_PASSES_H
#define HALFULP_CODEGEN_CPU_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::cpu {

#define GEN_PASS_DECL
#include "halfulp/Codegen/CPU/Passes.h.inc"

/// Makes this folder's passes and pipelines known to the command line.
void registerCPU();

} // namespace halfulp::cpu

#endif // HALFULP_CODEGEN_CPU_PASSES_H
