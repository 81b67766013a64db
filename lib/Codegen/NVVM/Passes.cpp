#include "halfulp/Codegen/NVVM/Passes.h"

#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Numerics/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace halfulp::nvvm {

#define GEN_PASS_REGISTRATION
#include "halfulp/Codegen/NVVM/Passes.h.inc"

static void buildDeviceLoweringPipeline(OpPassManager &passes) {
  passes.addPass(numerics::createExpandArithmeticPass(
      {.nativeF16 = true, .nativeBf16 = true}));
  passes.addPass(createCheckGpuMathPass());
  passes.addPass(createCSEPass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertVectorToLLVMPass());
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createUBToLLVMConversionPass());
}

void buildPipeline(OpPassManager &passes, const Options &options) {
  codegen::buildKernelPipeline(passes, options.fuse, /*forGpu=*/true);
  passes.addPass(createEmitGpuKernelsPass(
      {getChipName(options.chip).str(), options.tune}));
  buildDeviceLoweringPipeline(passes.nest<gpu::GPUModuleOp>());
  passes.addNestedPass<func::FuncOp>(numerics::createExpandArithmeticPass());
  // This also lowers the device's branches.
  codegen::buildHostLoweringPipeline(passes);
}

void registerNVVM() { registerNVVMPasses(); }

} // namespace halfulp::nvvm
