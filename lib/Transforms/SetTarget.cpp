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
    if (!accumulator.empty() && accumulator != "f64") {
      report() << "unknown accumulator '" << accumulator
               << "'; ask for f64, or leave it out for the target's own";
      return signalPassFailure();
    }
    Type type = accumulator.empty() ? old.getAccumulator()
                                    : Float64Type::get(&getContext());
    auto target = TargetAttr::getChecked(report, &getContext(), *parsed, type);
    if (!target)
      return signalPassFailure();
    module->setAttr(TargetAttr::kName, target);
  }
};
} // namespace
