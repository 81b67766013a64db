#include "halfulp/Conversion/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace halfulp {

#define GEN_PASS_REGISTRATION
#include "halfulp/Conversion/Passes.h.inc"

static void buildToLinalgPipeline(mlir::OpPassManager &manager) {
  manager.addPass(createConvertToLinalgPass());
  manager.addPass(createFixReductionOrderPass());
  manager.addPass(createDecomposeOrderedPass());
  manager.addPass(mlir::createCSEPass());
}

void registerConversion() {
  registerConversionPasses();
  mlir::PassPipelineRegistration<>(
      "train-to-linalg",
      "Lowers the legal train dialect to upstream dialects alone",
      buildToLinalgPipeline);
}

} // namespace halfulp
