#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp::train {
#define GEN_PASS_DEF_SETTARGETPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

namespace {
struct SetTargetPass : train::impl::SetTargetPassBase<SetTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto report = [&] { return emitError(module.getLoc()); };
    TargetAttr old = TargetAttr::lookup(module);
    std::optional<Chip> parsed = chip.empty() ? old.getChip() : parseChip(chip);
    if (!parsed) {
      report() << "unknown target '" << chip << "'; the targets are "
               << kChipNames;
      return signalPassFailure();
    }
    Type type = old.getAccumulator();
    if (accumulator == "f32") {
      type = {};
    } else if (accumulator == "f64") {
      type = Float64Type::get(&getContext());
    } else if (!accumulator.empty()) {
      report() << "unknown accumulator '" << accumulator
               << "'; the accumulators are f32, f64";
      return signalPassFailure();
    }
    auto target = TargetAttr::getChecked(report, &getContext(), *parsed, type);
    if (!target)
      return signalPassFailure();
    module->setAttr(TargetAttr::kName, target);
  }
};
} // namespace
