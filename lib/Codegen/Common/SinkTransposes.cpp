#include "Placement.h"
#include "Prepared.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Dialect/Ordered/Ops.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_SINKTRANSPOSESPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

/// Whether only contractions read `tensor`, each through views.
static bool isOnlyAFactor(Value tensor) {
  return llvm::all_of(tensor.getUses(), [](OpOperand &use) {
    Operation *reader = use.getOwner();
    return getViewSource(reader) == &use
               ? isOnlyAFactor(reader->getResult(0))
               : isa<ordered::ContractionOpInterface>(reader);
  });
}

/// Pads the operand of `transpose`, and then transposes that.
static void swapWithPad(linalg::GenericOp transpose, tensor::PadOp pad,
                        ShapeResolver &sizes) {
  OpBuilder builder(pad);
  AffineMap toSource = transpose.getIndexingMapsArray().front();
  auto permute = [&](ArrayRef<OpFoldResult> amounts) {
    return applyPermutationMap(toSource, amounts);
  };
  Value padded = tensor::PadOp::create(
      builder, pad.getLoc(), Type(), transpose.getOperand(0),
      permute(pad.getMixedLowPad()), permute(pad.getMixedHighPad()),
      pad.getConstantPaddingValue());
  Value result = createCopy(builder, padded, toSource,
                            createEmptyLike(builder, sizes, pad));
  sizes.record(result, sizes.shapeOf(pad));
  pad.replaceAllUsesWith(result);
}

namespace {
struct SinkTransposes : impl::SinkTransposesPassBase<SinkTransposes> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(checkPrepared(function)))
      return signalPassFailure();
    ShapeResolver sizes(&getContext(), ShapeResolver::Checks::Omit);
    resolveInOrder(function.front(), sizes, [&](Operation &op) {
      auto pad = dyn_cast<tensor::PadOp>(op);
      auto view =
          pad ? pad.getSource().getDefiningOp<linalg::GenericOp>() : nullptr;
      // A product writes a permuted view itself, and not that view's source.
      if (view && getViewSource(view) && !isPermuted(view) &&
          view.getIndexingMapsArray().front().isPermutation() &&
          !pad->use_empty() && isOnlyAFactor(pad))
        swapWithPad(view, pad, sizes);
    });
  }
};
} // namespace

} // namespace halfulp::codegen
