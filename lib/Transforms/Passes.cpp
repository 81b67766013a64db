#include "halfulp/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace halfulp::train {

#define GEN_PASS_REGISTRATION
#include "halfulp/Transforms/Passes.h.inc"

void buildLegalizePrecisionPipeline(mlir::OpPassManager &manager) {
  manager.addPass(createInlineCallsPass());
  manager.addPass(createLowerAutocastPass());
  manager.addPass(createDifferentiatePass());
  manager.addPass(createFixOutputTypesPass());
  manager.addPass(createApplyRecipesPass());
  manager.addPass(createUpcastAccumulatorsPass());
  manager.addPass(createInsertDowncastsPass());
  manager.addPass(createSelectSavedOperandsPass());
  manager.addPass(createVerifyPrecisionPass());
}

void registerTransforms() {
  registerTransformsPasses();
  mlir::PassPipelineRegistration<>(
      "train-legalize-precision",
      "Makes every sum wide and every rounding explicit",
      buildLegalizePrecisionPipeline);
}

} // namespace halfulp::train
