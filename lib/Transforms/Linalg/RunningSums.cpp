// A running sum is a cycle of flows within one loop, on which a term from
// outside the cycle is added.

#include "RunningSums.h"

#include "Revisits.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::train {

using FlowFilter = function_ref<bool(const Flow &)>;

/// The values on the ways from `start` back to itself.
static SetVector<Value> findCycle(const ValueFlow &flows, Value start,
                                  FlowFilter isOpen) {
  SetVector<Value> ahead, cycle;
  for (size_t next = 0; next <= ahead.size(); ++next)
    for (const Flow &flow : flows.from(next ? ahead[next - 1] : start))
      if (isOpen(flow))
        ahead.insert(flow.to);
  if (ahead.contains(start))
    cycle.insert(start);
  for (size_t next = 0; next < cycle.size(); ++next)
    for (const Flow &flow : flows.into(cycle[next]))
      if (isOpen(flow) && ahead.contains(flow.from))
        cycle.insert(flow.from);
  return cycle;
}

/// The cycle that takes an element of `start` from one iteration of `loop` to
/// another.
static SetVector<Value> findCarried(const ValueFlow &flows, Operation *loop,
                                    Value start) {
  auto function = isa<func::FuncOp>(loop)
                      ? cast<func::FuncOp>(loop)
                      : loop->getParentOfType<func::FuncOp>();
  auto isInLoop = [&](const Flow &flow) {
    bool isInCallee = function && !function->isAncestor(flow.getOp());
    return flow.carries && (loop->isProperAncestor(flow.getOp()) || isInCallee);
  };
  SetVector<Value> cycle = findCycle(flows, start, isInLoop);
  SetVector<Operation *> steps;
  for (Value value : cycle)
    for (const Flow &flow : flows.into(value))
      if (isInLoop(flow) && cycle.contains(flow.from))
        steps.insert(flow.getOp());

  DenseSet<Operation *> privateReads;
  for (Operation *read : llvm::make_filter_range(steps, readsPart))
    if (llvm::any_of(steps, [&](Operation *write) {
          return isPrivateUpdate(loop, read, write);
        }))
      privateReads.insert(read);
  return findCycle(flows, start, [&](const Flow &flow) {
    return isInLoop(flow) && !privateReads.contains(flow.getOp());
  });
}

/// An op that adds a term to `cycle`, or null if that is no sum.
static Operation *findAddition(const SetVector<Value> &cycle) {
  Operation *addition = nullptr;
  for (Value value : cycle) {
    Operation *op = value.getDefiningOp();
    if (!op)
      continue;
    auto running = llvm::count_if(op->getOperands(), [&](Value operand) {
      return cycle.contains(operand);
    });
    // A recurrence that multiplies by itself, as Newton's do, is not linear.
    if (isa<arith::MulFOp>(op) && running > 1)
      return nullptr;
    if (isAddition(op) && running == 1)
      addition = op;
  }
  return addition;
}

/// Whether each iteration of `loop` fills `memref` anew before it reads that.
static bool isScratch(Operation *loop, Value memref) {
  Block &body = loop->getRegion(0).front();
  Operation *first = nullptr;
  WalkResult walk = body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    first = op;
    return llvm::is_contained(op->getOperands(), memref)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return walk.wasInterrupted() && first->getBlock() == &body &&
         hasEffect<MemoryEffects::Write>(first, memref) &&
         !hasEffect<MemoryEffects::Read>(first, memref);
}

/// The values through which `op` may pass something from one iteration to the
/// next.
static SetVector<Value> getLoopState(Operation *op) {
  SetVector<Value> state;
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (loop)
    if (std::optional<APInt> trips = loop.getStaticTripCount();
        trips && trips->ule(1))
      return state;
  if (loop) {
    getUsedValuesDefinedAbove(op->getRegions(), state);
    state.remove_if([&](Value value) {
      return !isa<BaseMemRefType>(value.getType()) || isScratch(op, value);
    });
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (!block.isEntryBlock() || !isa<func::FuncOp>(op))
        state.insert_range(block.getArguments());
  return state;
}

/// Whether `op` has no body, and adds up several terms for a result.
static bool sumsAtOnce(Operation *op) {
  auto shrinks = [&](auto reduction) {
    auto result = dyn_cast<VectorType>(op->getResultTypes().front());
    return isAddition(op) && reduction.getSourceVectorType().getNumElements() >
                                 (result ? result.getNumElements() : 1);
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([](linalg::SoftmaxOp softmax) {
        int64_t terms =
            softmax.getInputOperandType().getDimSize(softmax.getDimension());
        return ShapedType::isDynamic(terms) || terms > 1;
      })
      .Case<vector::MultiDimReductionOp, vector::ReductionOp>(shrinks)
      .Case([&](vector::ScanOp scan) {
        return isAddition(op) &&
               scan.getSourceType().getDimSize(scan.getReductionDim()) > 1;
      })
      .Case([&](vector::ContractionOp contraction) {
        return isAddition(op) &&
               llvm::any_of(contraction.getContractingDimMap(), [&](auto pair) {
                 return contraction.getLhsType().getDimSize(pair.first) > 1;
               });
      })
      .Default(false);
}

/// The addition of two arguments that is all of a region of `op`. Scans and
/// scatters of other dialects say so how they combine their terms.
static Operation *findForeignCombiner(Operation *op) {
  if (op->isRegistered())
    return nullptr;
  for (Region &region : op->getRegions())
    if (region.hasOneBlock() && region.getNumArguments() == 2 &&
        llvm::hasNItems(region.front(), 2))
      if (auto addition = dyn_cast<arith::AddFOp>(region.front().front());
          addition && addition.getLhs() != addition.getRhs() &&
          region.getArgument(0).hasOneUse() &&
          region.getArgument(1).hasOneUse())
        return addition;
  return nullptr;
}

SmallVector<RunningSum> findRunningSums(const ValueFlow &flows, Operation *op) {
  SmallVector<RunningSum> sums;
  if (sumsAtOnce(op)) {
    Value result = op->getNumResults() ? op->getResult(0) : op->getOperand(1);
    if (holdsFloats(result))
      sums.emplace_back().values.insert(result);
    return sums;
  }
  if (Operation *addition = findForeignCombiner(op)) {
    sums.push_back({{}, addition});
    sums.back().values.insert(addition->getResult(0));
    return sums;
  }
  if (auto parallel = dyn_cast<affine::AffineParallelOp>(op))
    for (auto [kind, result] :
         llvm::zip_equal(parallel.getReductions(), parallel.getResults()))
      if (arith::symbolizeAtomicRMWKind(cast<IntegerAttr>(kind).getInt()) ==
          arith::AtomicRMWKind::addf)
        sums.emplace_back().values.insert(result);
  for (Value start : getLoopState(op)) {
    SetVector<Value> cycle = findCarried(flows, op, start);
    if (Operation *addition = findAddition(cycle))
      sums.push_back({std::move(cycle), addition});
  }
  return sums;
}

} // namespace halfulp::train
