#include "../ReplaceOp.h"
#include "Reductions.h"
#include "halfulp/Conversion/Passes.h"
#include "halfulp/Support/AffineMaps.h"
#include "halfulp/Support/DeadOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp {
#define GEN_PASS_DEF_FIXREDUCTIONORDERPASS
#include "halfulp/Conversion/Passes.h.inc"
} // namespace halfulp

using namespace halfulp;
using namespace halfulp::conversion;

/// The length of each loop of `op`. A static size says most, and after it the
/// destination's.
static Shape getLoopExtents(TensorBuilder &builder, linalg::LinalgOp op) {
  Shape extents(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands())
    for (auto [subscript, extent] :
         llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                         builder.shapeOf(operand.get())))
      if (auto loop = dyn_cast<AffineDimExpr>(subscript);
          loop && !extents[loop.getPosition()].isConstant())
        extents[loop.getPosition()] = extent;
  return extents;
}

static LogicalResult fixOrder(linalg::LinalgOp op, Chip chip) {
  if (hasBadDivisor(op))
    return op->emitOpError("has a map whose divisor is not positive");
  if (isElementwise(op))
    return success();
  if (!op.hasPureTensorSemantics())
    return op->emitOpError("has no fixed order (N10); each result must be a "
                           "tensor, so compile before bufferization");
  // A result that nothing reads needs no order, as the index beside a maximum.
  bool hasPoints = !llvm::is_contained(op.getStaticLoopRanges(), 0);
  SmallVector<Reduction, 1> reductions;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    if (!hasPoints ||
        (op.getTiedOpResult(&init).use_empty() && !op->use_empty()))
      continue;
    FailureOr<Reduction> reduction = matchReduction(op, init);
    if (failed(reduction))
      return failure();
    reductions.push_back(*reduction);
  }
  replaceOp(op, [&](TensorBuilder &builder) {
    Shape extents = getLoopExtents(builder, op);
    Values results = op.getDpsInits();
    for (Reduction &reduction : reductions) {
      std::optional<Combined> combined =
          buildContraction(builder, reduction, extents, chip);
      if (!combined)
        combined = buildReduction(builder, reduction, extents, chip);
      results[op.getTiedOpResult(reduction.init).getResultNumber()] =
          joinDestination(builder, reduction, *combined);
    }
    return results;
  });
  return success();
}

static LogicalResult decompose(linalg::SoftmaxOp op) {
  OpBuilder builder(op);
  if (!op.hasPureTensorSemantics() ||
      !isa<FloatType>(getElementTypeOrSelf(op.getInput())) ||
      op.getInput().getType() != op.getOutput().getType())
    return op.emitOpError("needs two floating tensors of one type");
  op->replaceAllUsesWith(*op.decomposeOperation(builder));
  op.erase();
  return success();
}

namespace {
struct FixReductionOrderPass
    : halfulp::impl::FixReductionOrderPassBase<FixReductionOrderPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    std::optional<Chip> parsed = parseChip(chip);
    if (!parsed) {
      emitError(module.getLoc())
          << "unknown chip '" << chip << "'; the chips are " << kChipNames;
      return signalPassFailure();
    }
    module.walk([&](linalg::SoftmaxOp op) {
      if (failed(decompose(op)))
        signalPassFailure();
    });
    module.walk([&](linalg::LinalgOp op) {
      if (failed(fixOrder(op, *parsed)))
        signalPassFailure();
    });
    eraseDeadOps(module);
  }
};
} // namespace
