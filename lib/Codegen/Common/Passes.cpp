#include "halfulp/Codegen/Common/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_REGISTRATION
#include "halfulp/Codegen/Common/Passes.h.inc"

void buildKernelPipeline(OpPassManager &passes, bool fuse, bool forGpu) {
  // The inliner's default pipeline is the canonicalizer, which merges
  // roundings.
  passes.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  passes.addPass(createSymbolDCEPass());
  passes.addNestedPass<func::FuncOp>(createPrepareLinalgPass());
  passes.addNestedPass<func::FuncOp>(createChooseLayoutsPass());
  passes.addNestedPass<func::FuncOp>(
      createPermuteProductsPass({/*dots=*/forGpu}));
  passes.addNestedPass<func::FuncOp>(forGpu ? createAlignFactorsPass()
                                            : createSinkTransposesPass());
  passes.addPass(createFuseKernelsPass({fuse, /*columnReductions=*/forGpu}));
  passes.addPass(createShareKernelsPass());
  passes.addNestedPass<func::FuncOp>(createPlanBuffersPass());
}

void buildHostLoweringPipeline(OpPassManager &passes) {
  passes.addNestedPass<func::FuncOp>(createCSEPass());
  passes.addNestedPass<func::FuncOp>(createSCFToControlFlowPass());
  passes.addNestedPass<func::FuncOp>(createConvertVectorToLLVMPass());
  passes.addNestedPass<func::FuncOp>(createConvertMathToLLVMPass());
  // Only the f64 functions that Halfulp does not define are left (N11).
  passes.addPass(createConvertMathToLibmPass());
  passes.addNestedPass<func::FuncOp>(createConvertVectorToLLVMPass());
  passes.addNestedPass<func::FuncOp>(createArithToLLVMConversionPass());
  passes.addNestedPass<func::FuncOp>(createUBToLLVMConversionPass());
  passes.addPass(createConvertFuncToLLVMPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
}

void registerCodegen() { registerCodegenPasses(); }

} // namespace halfulp::codegen
