#include "halfulp/Compiler/Registration.h"

#include "halfulp/Codegen/CPU/Passes.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Codegen/NVVM/Passes.h"
#include "halfulp/Compiler/Pipelines.h"
#include "halfulp/Conversion/Passes.h"
#include "halfulp/Dialect/Ordered/Ops.h"
#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Numerics/Passes.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Transforms/Passes.h"

void halfulp::registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<ordered::OrderedDialect, train::TrainDialect>();
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllToLLVMIRTranslations(registry);
}

void halfulp::registerPasses() {
  mlir::registerTransformsPasses();
  numerics::registerNumerics();
  train::registerTransforms();
  registerConversion();
  codegen::registerCodegen();
  cpu::registerCPU();
  nvvm::registerNVVM();
  registerPipelines();
}
