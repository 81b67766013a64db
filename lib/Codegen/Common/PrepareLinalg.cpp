#include "Faults.h"
#include "Generics.h"
#include "Prepared.h"
#include "Supported.h"
#include "TensorUpdates.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Support/Division.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_PREPARELINALGPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

/// Upstream's pass for this folds, which calls the host's libm and widens an
/// E8M0 NaN to infinity.
static void convertElementwise(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  walkAndApplyPatterns(function, std::move(patterns));
}

/// Leaves no tensor in use for its sizes alone, but for the arguments.
static LogicalResult resolveShapes(RewriterBase &rewriter,
                                   func::FuncOp function) {
  ShapeResolver sizes(function.getContext(), ShapeResolver::Checks::Emit);
  auto resolveDim = [&](tensor::DimOp dim) {
    rewriter.setInsertionPoint(dim);
    Extent extent = sizes.extentOf(dim);
    rewriter.replaceOp(
        dim, ShapeResolver::materialize(rewriter, dim.getLoc(), extent));
  };
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(function.front()))) {
    if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      resolveDim(dim);
      continue;
    }
    op->walk(resolveDim);
    if (isa<ShapeRuleOpInterface>(op) && failed(sizes.resolve(op)))
      return failure();
    rewriter.setInsertionPoint(op);
    if (auto destined = dyn_cast<DestinationStyleOpInterface>(op))
      for (OpOperand &init : destined.getDpsInitsMutable())
        if (!init.get().getDefiningOp<tensor::EmptyOp>())
          init.set(createEmptyLike(rewriter, sizes, init.get()));
  }
  return success();
}

/// What a train op required of sizes, the ops that it became require again.
/// Only the first check can fail, and its message names the user's op.
static void eraseRepeatedChecks(func::FuncOp function) {
  DenseSet<std::tuple<arith::CmpIPredicate, void *, void *>> known;
  for (auto assertion :
       llvm::make_early_inc_range(function.getOps<cf::AssertOp>())) {
    auto comparison = assertion.getArg().getDefiningOp<arith::CmpIOp>();
    if (!comparison)
      continue;
    arith::CmpIPredicate predicate = comparison.getPredicate();
    void *lhs = getAsOpFoldResult(comparison.getLhs()).getOpaqueValue();
    void *rhs = getAsOpFoldResult(comparison.getRhs()).getOpaqueValue();
    if (!known.insert({predicate, lhs, rhs}).second)
      assertion.erase();
    else if (predicate == arith::CmpIPredicate::eq)
      known.insert({predicate, rhs, lhs});
  }
}

static void checkDivisor(Operation *op) {
  if (!isIntegerDivision(op) || matchPattern(op->getOperand(1), m_NonZero()))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value divisor = op->getOperand(1);
  Value zero = arith::ConstantOp::create(
      builder, builder.getZeroAttr(divisor.getType()));
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, divisor, zero),
      ("'" + op->getName().getStringRef() + "' divides by zero").str());
}

namespace {
struct PrepareLinalg : impl::PrepareLinalgPassBase<PrepareLinalg> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(checkSignature(function)))
      return signalPassFailure();
    convertElementwise(function);
    for (Operation &op : llvm::make_early_inc_range(function.front()))
      rewriteTensorUpdate(&op);
    if (failed(checkBody(function)) || failed(makeGenerics(function)))
      return signalPassFailure();

    IRRewriter rewriter(function);
    for (auto pad : function.getOps<tensor::PadOp>())
      if (Operation *value = pad.getConstantPaddingValue().getDefiningOp();
          value && pad->isProperAncestor(value))
        value->moveBefore(pad);
    if (failed(resolveShapes(rewriter, function)))
      return signalPassFailure();

    function.walk(checkDivisor);
    eraseRepeatedChecks(function);
    locateFaults(function);
  }
};
} // namespace

} // namespace halfulp::codegen
