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

/// No target addresses more. Below it, the back ends may pad and multiply sizes
/// without overflow.
static constexpr int kAddressBits = 48;

static LogicalResult checkAddressable(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  uint64_t elements = 1;
  for (int64_t size : type ? type.getShape() : ArrayRef<int64_t>())
    elements = llvm::SaturatingMultiply<uint64_t>(elements,
                                                  std::max<int64_t>(size, 1));
  if (elements <= uint64_t{1} << kAddressBits)
    return success();
  return emitError(value.getLoc())
         << "the nonzero sizes of " << type << " multiply to more than 2^"
         << kAddressBits;
}

static LogicalResult checkAddressable(ModuleOp module) {
  WalkResult walk = module.walk([](Block *block) {
    SmallVector<Value> values(block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(values, op.getResults());
    return WalkResult(success(llvm::all_of(values, [](Value value) {
      return succeeded(checkAddressable(value));
    })));
  });
  return failure(walk.wasInterrupted());
}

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
    if (!target || failed(checkAddressable(module)))
      return signalPassFailure();
    module->setAttr(TargetAttr::kName, target);
  }
};
} // namespace
