#include "halfulp/Compiler/Pipelines.h"

#include "HostCode.h"
#include "halfulp/Codegen/CPU/Passes.h"
#include "halfulp/Codegen/NVVM/Passes.h"
#include "halfulp/Conversion/Passes.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace halfulp {

void buildLegalPipeline(OpPassManager &manager, const Options &options) {
  train::SetTargetPassOptions target;
  if (options.target)
    target.chip = getChipName(*options.target);
  if (options.accumulator == Accumulator::F64)
    target.accumulator = "f64";
  manager.addPass(train::createVerifySizesPass());
  manager.addPass(train::createSetTargetPass(target));
  train::buildLegalizePrecisionPipeline(manager);
}

void buildLinalgPipeline(OpPassManager &manager, Chip chip) {
  manager.addPass(createRaiseLoopsPass());
  manager.addPass(createConvertToLinalgPass());
  manager.addPass(createFixReductionOrderPass({getChipName(chip).str()}));
}

void buildBackEndPipeline(OpPassManager &manager, Chip chip,
                          const Options &options) {
  if (chip != Chip::Cpu) {
    nvvm::buildPipeline(manager, {chip, options.fuse, options.tune});
    return;
  }
  cpu::buildPipeline(manager, {options.fuse, options.vectorBits,
                               formatFeatures(getHostCodeFeatures(chip))});
}

/// Parses `name=value ...`, as `halfulpOptionsSet` would each. `chip` stands
/// for `target`, as in MLIR's own GPU passes.
static MaybeError parseOptions(StringRef text, Options &options) {
  SmallVector<StringRef> settings;
  llvm::SplitString(text, settings);
  for (StringRef setting : settings) {
    auto [key, value] = setting.split('=');
    if (!llvm::is_contained(
            {"chip", "accumulator", "fuse", "tune", "vector-bits"}, key))
      return Error{HalfulpErrorInvalidOption,
                   "unknown option '" + key.str() +
                       "'; the known ones are chip, accumulator, fuse, tune, "
                       "vector-bits"};
    std::string name = key == "chip" ? "target" : key.str();
    llvm::replace(name, '-', '_');
    if (MaybeError error = options.set(name, value))
      return error;
  }
  return std::nullopt;
}

static void registerPipeline(StringRef name, StringRef description,
                             Chip defaultChip) {
  auto build = [defaultChip](OpPassManager &manager, StringRef text,
                             function_ref<LogicalResult(const Twine &)> fail) {
    Options options;
    options.target = defaultChip;
    if (MaybeError error = parseOptions(text, options))
      return fail(error->message);
    if ((options.target == Chip::Cpu) != (defaultChip == Chip::Cpu))
      return fail("--halfulp-to-cpu compiles for 'cpu', and --halfulp-to-nvvm "
                  "for the other chips");
    buildLegalPipeline(manager, options);
    buildLinalgPipeline(manager, *options.target);
    buildBackEndPipeline(manager, *options.target, options);
    return success();
  };
  registerPassPipeline(
      name, description, build,
      [](function_ref<void(const mlir::detail::PassOptions &)>) {});
}

void registerPipelines() {
  registerPipeline("halfulp-to-cpu",
                   "Legalize, and lower to the LLVM dialect for this machine "
                   "(accumulator=, fuse=, vector-bits=)",
                   Chip::Cpu);
  registerPipeline("halfulp-to-nvvm",
                   "Legalize, and lower to the LLVM and NVVM dialects (chip=, "
                   "sm_80 by default; accumulator=, fuse=, tune=)",
                   Chip::Sm80);
}

} // namespace halfulp
