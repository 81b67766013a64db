#include "halfulp/Codegen/CPU/Passes.h"

#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Numerics/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace halfulp::cpu {

#define GEN_PASS_REGISTRATION
#include "halfulp/Codegen/CPU/Passes.h.inc"

void buildPipeline(OpPassManager &passes, const Options &options) {
  auto has = [&](StringRef feature) {
    return llvm::is_contained(llvm::split(options.features, ','), feature);
  };
  EmitCpuKernelsPassOptions machine;
  machine.vectorBits = options.vectorBits.value_or(has("+avx512bw") ? 512
                                                   : has("+avx2")   ? 256
                                                                    : 128);
  machine.registers = has("+avx512vl") || has("+neon") ? 32 : 16;
  // The x86 instruction that rounds to bf16 flushes subnormals (N1).
  numerics::ExpandArithmeticPassOptions casts;
  casts.nativeF16 = has("+f16c") || has("+neon");

  codegen::buildKernelPipeline(passes, options.fuse);
  passes.addPass(createEmitCpuKernelsPass(machine));
  passes.addNestedPass<func::FuncOp>(
      numerics::createExpandArithmeticPass(casts));
  codegen::buildHostLoweringPipeline(passes);
}

void registerCPU() { registerCPUPasses(); }

} // namespace halfulp::cpu
