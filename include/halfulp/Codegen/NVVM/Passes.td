#ifndef HALFULP_CODEGEN_NVVM_PASSES_TD
#define HALFULP_CODEGEN_NVVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def EmitGpuKernelsPass : Pass<"train-emit-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Emits each kernel for an NVIDIA GPU, and the host code";
  let description = [{
    Each kernel becomes device functions in one `gpu.module`, and a host
    function that launches them.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "\"sm_80\"",
           "sm_80, sm_89 or sm_90a">,
    Option<"tune", "tune", "bool", "false",
           "On sm_90a, emit several kernels for each product, to be timed">,
  ];
}

def CheckGpuMathPass : Pass<"train-check-gpu-math"> {
  let summary = "Rejects the f64 functions that only libdevice has";
  let description = [{
    Run it on device code after `--train-expand-arithmetic`, which leaves f64
    elementary functions to the platform. Halfulp does not link libdevice (N11).
  }];
}

def EmbedPtxPass : Pass<"train-embed-ptx", "::mlir::ModuleOp"> {
  let summary = "Replaces the `gpu.module` by a string of its PTX";
  let description = [{
    The string is the global `halfulp_ptx`, where the runtime looks for it. The
    `gpu.module` must be in the LLVM and NVVM dialects. Nothing is linked in.
  }];
}

#endif // HALFULP_CODEGEN_NVVM_PASSES_TD
