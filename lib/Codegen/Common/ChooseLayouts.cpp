#include "Prepared.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Dialect/Ordered/Ops.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_CHOOSELAYOUTSPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

/// The generics that each alone read the one before, element for element, from
/// `product` to one that reads transposed. Empty if it does not end so.
static SmallVector<linalg::GenericOp> findWayToTranspose(Value product) {
  SmallVector<linalg::GenericOp> way;
  for (Value next = product; next.hasOneUse();) {
    auto op = dyn_cast<linalg::GenericOp>(*next.user_begin());
    if (!op || op.getNumDpsInputs() != 1 || op.getOperand(0) != next ||
        op.hasIndexSemantics())
      break;
    way.push_back(op);
    AffineMap map = op.getIndexingMapsArray().front();
    if (map == getSwap(product))
      return way;
    if (!map.isIdentity())
      break;
    next = op.getResult(0);
  }
  return {};
}

/// Makes `op` give `Bᵀ·Aᵀ`. Each sum has the same terms in the same order.
static void swapFactors(ordered::ContractOp op, ArrayRef<linalg::GenericOp> way,
                        ShapeResolver &sizes) {
  OpBuilder builder(op);
  SmallVector<Value> operands = createSwappedFactors(builder, sizes, op);
  op->setOperands(0, operands.size(), operands);

  SmallVector<Operation *> turned = {op};
  llvm::append_range(turned, way.drop_back());
  Shape shape = sizes.shapeOf(op);
  for (Operation *step : turned) {
    builder.setInsertionPoint(step);
    Value result = step->getResult(0);
    sizes.record(result, shape);
    Value destination = createTransposedEmpty(builder, sizes, result);
    step->getOpOperands().back().set(destination);
    result.setType(destination.getType());
    sizes.record(result, sizes.shapeOf(destination));
  }
  linalg::GenericOp last = way.back();
  AffineMap identity = builder.getMultiDimIdentityMap(last.getNumLoops());
  last.setIndexingMapsAttr(builder.getAffineMapArrayAttr({identity, identity}));
}

namespace {
struct ChooseLayouts : impl::ChooseLayoutsPassBase<ChooseLayouts> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(checkPrepared(function)))
      return signalPassFailure();
    ShapeResolver sizes(&getContext(), ShapeResolver::Checks::Omit);
    resolveInOrder(function.front(), sizes, [&](Operation &op) {
      if (auto product = dyn_cast<ordered::ContractOp>(op))
        if (auto way = findWayToTranspose(product); !way.empty())
          swapFactors(product, way, sizes);
    });
  }
};
} // namespace

} // namespace halfulp::codegen
