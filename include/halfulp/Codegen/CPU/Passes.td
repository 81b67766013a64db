#ifndef HALFULP_CODEGEN_CPU_PASSES_TD
#define HALFULP_CODEGEN_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def EmitCpuKernelsPass : Pass<"train-emit-cpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Emits vectorized, threaded loops for each kernel";
  let description = [{
    Each kernel becomes a launcher and a task for the runtime's threads, and each
    public function an entry point. No bit depends on the options (N10).
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "unsigned", "256",
           "The width of a vector: 128, 256 or 512, or 0 for scalar code">,
    Option<"registers", "registers", "unsigned", "16",
           "How many vector registers the machine has">,
  ];
}

#endif // HALFULP_CODEGEN_CPU_PASSES_TD
