#include "Placement.h"
#include "Prepared.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_PERMUTEPRODUCTSPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

template <typename Op>
static Op getOnlyUser(Value tensor) {
  return tensor.hasOneUse() ? dyn_cast<Op>(*tensor.user_begin()) : nullptr;
}

/// The permutation that alone reads `product` after its dimensions are split,
/// if that gives it other columns.
static linalg::GenericOp findPermutation(Value product) {
  auto expand = getOnlyUser<tensor::ExpandShapeOp>(product);
  auto view = expand ? getOnlyUser<linalg::GenericOp>(expand) : nullptr;
  if (!view || !getViewSource(view) ||
      !view.getIndexingMapsArray()[0].isPermutation())
    return nullptr;
  return movesColumns(view) ? view : nullptr;
}

/// Whether the columns of that `view` are the innermost part of the rows.
static bool runsDownRows(linalg::GenericOp view) {
  auto expand = view.getOperand(0).getDefiningOp<tensor::ExpandShapeOp>();
  ReassociationIndices rows = expand.getReassociationIndices().end()[-2];
  for (int64_t part : llvm::reverse(rows))
    if (expand.getType().getDimSize(part) != 1)
      return view.getIndexingMapsArray()[0].getDimPosition(part) ==
             getColumnDimension(view.getResult(0));
  return false;
}

/// Replaces `A·B` by `(Bᵀ·Aᵀ)ᵀ`. Each sum has the same terms in the same order.
static void transposeTwice(ordered::ContractOp op, ShapeResolver &sizes) {
  OpBuilder builder(op);
  SmallVector<Value> swapped = createSwappedFactors(builder, sizes, op);
  Value init = createTransposedEmpty(builder, sizes, op);
  Value turned = ordered::ContractOp::create(
      builder, op.getLoc(), init.getType(), swapped[0], swapped[1],
      ValueRange(swapped).drop_front(2), init, op.getSegment(),
      op.getChained());
  sizes.record(turned, sizes.shapeOf(init));
  op.replaceAllUsesWith(createTranspose(builder, sizes, turned));
}

namespace {
struct PermuteProducts : impl::PermuteProductsPassBase<PermuteProducts> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(checkPrepared(function)))
      return signalPassFailure();
    ShapeResolver sizes(&getContext(), ShapeResolver::Checks::Omit);
    resolveInOrder(function.front(), sizes, [&](Operation &op) {
      if (!isa<ordered::ContractOp>(op) && !(dots && isa<ordered::DotOp>(op)))
        return;
      linalg::GenericOp view = findPermutation(op.getResult(0));
      auto contraction = dyn_cast<ordered::ContractOp>(op);
      if (!view || (contraction && !runsDownRows(view)))
        return;
      view->setAttr(kPermutedAttribute, UnitAttr::get(&getContext()));
      if (contraction)
        transposeTwice(contraction, sizes);
    });
  }
};
} // namespace

} // namespace halfulp::codegen
