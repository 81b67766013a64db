// The pass walks each block in order instead of applying patterns: a size is
// known only once the ops before it are resolved, and the drivers fold (N4).

#include "../Bounds.h"
#include "Lowerings.h"
#include "halfulp/Conversion/Passes.h"
#include "halfulp/Support/DeadOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace halfulp {
#define GEN_PASS_DEF_CONVERTTOLINALGPASS
#include "halfulp/Conversion/Passes.h.inc"
} // namespace halfulp

using namespace halfulp;
using namespace halfulp::conversion;

static Lowerings collectLowerings() {
  Lowerings lowerings;
  addActivationLowerings(lowerings);
  addAttentionLowerings(lowerings);
  addCheckFiniteLowerings(lowerings);
  addClassLossLowerings(lowerings);
  addContractLowerings(lowerings);
  addConvLowerings(lowerings);
  addDiscreteLowerings(lowerings);
  addElementwiseLowerings(lowerings);
  addEmbeddingLowerings(lowerings);
  addGroupedLinearLowerings(lowerings);
  addIndexLowerings(lowerings);
  addLogCumSumExpLowerings(lowerings);
  addMeasureLowerings(lowerings);
  addNormLowerings(lowerings);
  addPointwiseLossLowerings(lowerings);
  addPoolLowerings(lowerings);
  addPrecisionLowerings(lowerings);
  addQuantizeLowerings(lowerings);
  addQuantizedMatmulLowerings(lowerings);
  addRandomLowerings(lowerings);
  addReduceLowerings(lowerings);
  addShapeLowerings(lowerings);
  addSoftmaxLowerings(lowerings);
  addSortLowerings(lowerings);
  addStatisticLowerings(lowerings);
  addTranscendentalLowerings(lowerings);
  return lowerings;
}

static LogicalResult checkLegal(Operation *op, const Lowerings &lowerings) {
  if (!isa_and_present<train::TrainDialect>(op->getDialect()))
    return success();
  constexpr StringLiteral kAdvice = "; run --train-legalize-precision";
  if (!lowerings.lookup(op))
    return op->emitOpError("has no lowering to linalg") << kAdvice;
  if (op->hasTrait<MovesElements>() || op->hasTrait<RoundsExplicitly>())
    return success();
  for (Value result : op->getResults())
    if (Type element = getFloatElementType(result);
        element && element != train::getWorkingType(getCommonFloatType(op)))
      return op->emitOpError("hides a rounding to ")
             << element << " (N4)" << kAdvice;
  return success();
}

static void lower(Operation *op, const Lowering &lowering,
                  ShapeResolver &shapes) {
  TensorBuilder builder(op, shapes);
  Values tensors = lowering(builder, op);
  for (auto [result, tensor] : llvm::zip_equal(op->getResults(), tensors)) {
    Value converted = builder.convert(tensor, getElementTypeOrSelf(result));
    result.replaceAllUsesWith(builder.castTo(converted, result.getType()));
  }
}

static LogicalResult lowerBlock(Block &block, const Lowerings &lowerings,
                                MLIRContext *context) {
  ShapeResolver shapes(context, ShapeResolver::Checks::Emit);
  SmallVector<Operation *> lowered;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (auto dim = dyn_cast<tensor::DimOp>(op))
      shapes.bypass(dim);
    const Lowering *lowering = lowerings.lookup(op);
    if (!lowering)
      continue;
    if (isa<ShapeRuleOpInterface>(op) && failed(shapes.resolve(op)))
      return failure();
    if (!op->use_empty() || !isMemoryEffectFree(op))
      lower(op, *lowering, shapes);
    lowered.push_back(op);
  }
  // The resolver knows values by their address, so none is freed before now.
  for (Operation *op : lowered)
    op->erase();
  return success();
}

static void dropAttributes(Operation *op) {
  op->removeDiscardableAttr(train::TargetAttr::kName);
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    for (unsigned index : llvm::seq(function.getNumArguments()))
      function.removeArgAttr(index, train::SavedAttr::kName);
}

namespace {
struct ConvertToLinalgPass
    : halfulp::impl::ConvertToLinalgPassBase<ConvertToLinalgPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Lowerings lowerings = collectLowerings();
    if (module
            .walk<WalkOrder::PreOrder>([&](Operation *op) {
              return WalkResult(checkLegal(op, lowerings));
            })
            .wasInterrupted())
      return signalPassFailure();

    // These are the program's own. The lowerings check the reads that they add.
    module.walk([](tensor::ExtractOp read) { checkBounds(read, read); });

    // Inner blocks go first, since they ask outer tensors for their sizes.
    if (module
            .walk([&](Block *block) {
              return WalkResult(lowerBlock(*block, lowerings, &getContext()));
            })
            .wasInterrupted())
      return signalPassFailure();
    eraseDeadOps(module);
    module.walk(dropAttributes);
  }
};
} // namespace
