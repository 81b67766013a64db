#include "Probes/Probes.h"
#include "Stages.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace halfulp::train {
#define GEN_PASS_DEF_INSERTPROBESPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// Reports arithmetic that the probes would pass over.
static LogicalResult checkVisible(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("needs a body of one block to be probed");
  for (Operation &op : function.front())
    if (llvm::any_of(op.getResults(), getFloatElementType) &&
        !op.hasTrait<OpTrait::ConstantLike>() &&
        !isa_and_present<TrainDialect>(op.getDialect()) &&
        (op.getNumRegions() ||
         !isa_and_present<tensor::TensorDialect>(op.getDialect())))
      return op.emitOpError("cannot be probed; check_finite and measure take "
                            "only the arithmetic of the train dialect");
  return success();
}

namespace {
struct InsertProbesPass : train::impl::InsertProbesPassBase<InsertProbesPass> {
  using Base::Base;

  void runOnOperation() override {
    auto probe = [&](func::FuncOp function) {
      if (!function.isPublic())
        return success();
      if (failed(checkVisible(function)))
        return failure();
      Steps steps(function);
      if (checkFinite)
        insertChecks(function, steps);
      if (measure)
        insertMeasurements(function, steps);
      return success();
    };
    if (failed(requireStage(getOperation(), Stage::Backward)) ||
        failed(forEachFunction(getOperation(), probe)))
      signalPassFailure();
  }
};
} // namespace
