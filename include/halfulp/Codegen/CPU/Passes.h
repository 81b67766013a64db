// The CPU back end.

#ifndef HALFULP_CODEGEN_CPU_PASSES_H
#define HALFULP_CODEGEN_CPU_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::cpu {

#define GEN_PASS_DECL
#include "halfulp/Codegen/CPU/Passes.h.inc"

struct Options {
  bool fuse = true;
  /// 0 for scalar code. By default, the widest that `features` allow.
  std::optional<unsigned> vectorBits;
  /// What the machine has, as LLVM lists it: "+avx2,+fma".
  std::string features;
};

/// Takes linalg and `ordered` ops on tensors to a library in the LLVM dialect.
void buildPipeline(mlir::OpPassManager &passes, const Options &options);

/// Makes this folder's passes known to the command line.
void registerCPU();

} // namespace halfulp::cpu

#endif // HALFULP_CODEGEN_CPU_PASSES_H
