#include "../ReplaceOp.h"
#include "Reductions.h"
#include "halfulp/Conversion/Passes.h"
#include "halfulp/Support/DeadOps.h"
#include "halfulp/Support/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp {
#define GEN_PASS_DEF_FIXREDUCTIONORDERPASS
#include "halfulp/Conversion/Passes.h.inc"
} // namespace halfulp

using namespace halfulp;
using namespace halfulp::conversion;
using ordered::Combiner;

static std::optional<Combiner> getCombiner(Operation *step) {
  return TypeSwitch<Operation *, std::optional<Combiner>>(step)
      .Case<arith::AddFOp, arith::AddIOp, math::FmaOp>(
          [](auto) { return Combiner::Add; })
      .Case<arith::MaximumFOp, arith::MaxSIOp>(
          [](auto) { return Combiner::Max; })
      .Case<arith::MinimumFOp, arith::MinSIOp>(
          [](auto) { return Combiner::Min; })
      .Default(std::nullopt);
}

/// Whether a term is added to `running`, perhaps after that is widened.
static bool isAddedTo(Value running) {
  return llvm::any_of(running.getUsers(), [](Operation *user) {
    return isa<arith::ExtFOp>(user) ? isAddedTo(user->getResult(0))
                                    : getCombiner(user) == Combiner::Add;
  });
}

/// Whether each element of `init` is the result for one point of the parallel
/// loops.
static bool hasOneResultPerPoint(linalg::LinalgOp op, OpOperand *init) {
  AffineMap map = op.getMatchingIndexingMap(init);
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return false;
  for (auto [subscript, size] :
       llvm::zip_equal(map.getResults(), op.getShape(init)))
    if (isa<AffineConstantExpr>(subscript) && size != 1)
      return false;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (map.isFunctionOfDim(loop) !=
        (iterator == utils::IteratorType::parallel))
      return false;
  return true;
}

static bool isSupportedElement(Type type) {
  return isa<BFloat16Type, Float16Type, Float32Type, Float64Type>(type) ||
         llvm::any_of(ArrayRef{8, 16, 32, 64},
                      [&](int width) { return type.isSignlessInteger(width); });
}

static std::optional<Reduction> matchReduction(linalg::LinalgOp op,
                                               OpOperand *init) {
  BlockArgument running = op.getMatchingBlockArgument(init);
  Value next = op.getMatchingYieldValue(init)->get();
  Operation *step = next.getDefiningOp();
  if (!op.hasPureTensorSemantics() || !hasOneResultPerPoint(op, init) ||
      !isSupportedElement(running.getType()) || !running.hasOneUse() ||
      !next.hasOneUse() || *running.user_begin() != step)
    return std::nullopt;
  std::optional<Combiner> combiner = getCombiner(step);
  if (!combiner)
    return std::nullopt;

  Reduction reduction{op, init, *combiner, step, /*term=*/{}};
  if (auto fma = dyn_cast<math::FmaOp>(step))
    return fma.getC() == running && isContraction(reduction)
               ? std::optional(reduction)
               : std::nullopt;
  reduction.term = step->getOperand(step->getOperand(0) == running ? 1 : 0);
  return reduction;
}

static FailureOr<SmallVector<Reduction>> matchReductions(linalg::LinalgOp op) {
  SmallVector<Reduction> reductions;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    BlockArgument running = op.getMatchingBlockArgument(&init);
    auto floating = dyn_cast<FloatType>(running.getType());
    if (floating && floating.getWidth() < 32 && isAddedTo(running))
      return op->emitOpError("accumulates in ")
             << floating << " (N2); sum in f32 and round the result once";
    std::optional<Reduction> reduction = matchReduction(op, &init);
    if (!reduction)
      return op->emitOpError(
          "is not a reduction that has a fixed order (N10); each result must "
          "be a tensor with an element for each point of the parallel loops, "
          "of bf16, f16, f32, f64 or i8 to i64, that takes its terms by one "
          "arith.addf, addi, maximumf, minimumf, maxsi or minsi");
    reductions.push_back(*reduction);
  }
  return reductions;
}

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

static bool startsFromIdentity(const Reduction &reduction) {
  Value init = reduction.init->get();
  if (auto fill = init.getDefiningOp<linalg::FillOp>())
    init = fill.getInputs().front();
  Attribute start;
  if (!matchPattern(init, m_Constant(&start)))
    return false;
  if (auto splat = dyn_cast<SplatElementsAttr>(start))
    start = splat.getSplatValue<Attribute>();
  return start ==
         ordered::getIdentity(reduction.combiner,
                              getElementTypeOrSelf(reduction.init->get()));
}

/// Lays `combined` out as the destination is, and joins it to that.
static Value finish(TensorBuilder &builder, Reduction reduction,
                    const Combined &combined) {
  Value init = reduction.init->get();
  Dimensions permutation = getLoops(
      reduction.op.getMatchingIndexingMap(reduction.init).dropZeroResults());
  for (int64_t &loop : permutation)
    loop = getPosition(combined.loops, loop);
  Value result = builder.transpose(combined.tensor, permutation);

  Shape shape = builder.shapeOf(init);
  if (shape.size() != permutation.size())
    result = builder.reshape(result, shape);
  if (startsFromIdentity(reduction))
    return result;
  return builder.generate(
      builder.shapeOf(result), getElementTypeOrSelf(init), [&](Point &at) {
        return combine(reduction.combiner, at(init), at(result));
      });
}

static LogicalResult fixOrder(linalg::LinalgOp op, int64_t segment) {
  if (op.getNumReductionLoops() == 0)
    return success();
  FailureOr<SmallVector<Reduction>> reductions = matchReductions(op);
  if (failed(reductions))
    return failure();
  replaceOp(op, [&](TensorBuilder &builder) {
    Shape extents = getLoopExtents(builder, op);
    return llvm::map_to_vector(*reductions, [&](Reduction reduction) {
      return finish(builder, reduction,
                    isContraction(reduction)
                        ? buildContraction(builder, reduction, extents, segment)
                        : buildReduction(builder, reduction, extents));
    });
  });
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
    int64_t segment = getSegmentLength(*parsed, ContractionRole::Forward);
    module.walk([&](linalg::LinalgOp op) {
      if (failed(fixOrder(op, segment)))
        signalPassFailure();
    });
    eraseDeadOps(module);
  }
};
} // namespace
