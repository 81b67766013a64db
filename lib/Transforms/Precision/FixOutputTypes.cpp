#include "Retyper.h"
#include "Rules.h"
#include "halfulp/Transforms/Passes.h"

namespace halfulp::train {
#define GEN_PASS_DEF_FIXOUTPUTTYPESPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static LogicalResult fixFunction(func::FuncOp function) {
  Retyper retyper(function);
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    retyper.update(op);
    for (OpResult result : op->getResults())
      if (Type element = getGradientType(result))
        retyper.setElementType(result, element);
  });
  return retyper.finish();
}

namespace {
struct FixOutputTypesPass
    : train::impl::FixOutputTypesPassBase<FixOutputTypesPass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Autocast)) ||
        failed(forEachFunction(getOperation(), fixFunction)))
      signalPassFailure();
  }
};
} // namespace
