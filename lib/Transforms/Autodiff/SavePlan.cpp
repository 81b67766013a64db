#include "Autodiff/SavePlan.h"

#include "Autodiff/Checkpoints.h"
#include "Autodiff/MinimumCut.h"
#include "Autodiff/Saved.h"
#include "halfulp/Support/ByteWidth.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// Without a bound, the fewest bytes would often be each layer's narrow update
/// to a wide residual stream. Backward would begin by replaying the whole
/// stream, and then hold all of it.
static constexpr size_t kMostOrigins = 3;

/// What a size that is only known at run time is taken to be.
static constexpr int64_t kNominalSize = 64;

static bool isTensor(Value value) { return isa<ShapedType>(value.getType()); }

static bool isCheap(Operation *op) {
  if (op->hasTrait<CheapToRecompute>())
    return true;
  // Constants, empty tensors and arithmetic on scalars.
  return isMemoryEffectFree(op) && op->getNumRegions() == 0 &&
         llvm::none_of(op->getOperands(), isTensor);
}

namespace {
class Planner {
public:
  Planner(BackwardOp backward, ShapeResolver &shapes,
          const DenseMap<Value, std::string> &byRecipes)
      : backward(backward), forward(*backward->getBlock()), shapes(shapes),
        byRecipes(byRecipes), checkpoints(forward) {
    returned.insert_range(forward.getTerminator()->getOperands());
  }

  llvm::MapVector<Value, std::string> plan();

private:
  /// A value that costs memory to save, as an edge that can be cut.
  struct Candidate {
    MinimumCut::Node made, available;
    /// The values that cannot be recomputed, and from which this one can.
    llvm::SmallSetVector<Value, kMostOrigins + 1> origins;
    /// Whether it takes costly ops to make, which only a checkpoint runs again.
    bool isCostly = false;
  };

  void estimateIndex(Operation *op);
  int64_t estimate(Extent extent) const;
  int64_t getCost(Value value);
  void addCandidates(Operation *op);
  bool isSaved(Value value, const llvm::BitVector &inBackward) const;
  std::string explain(Value value) const;

  BackwardOp backward;
  Block &forward;
  ShapeResolver &shapes;
  const DenseMap<Value, std::string> &byRecipes;
  Checkpoints checkpoints;
  DenseSet<Value> returned;
  DenseMap<Value, APInt> estimates;
  DenseMap<Value, Candidate> candidates;
  MinimumCut graph;
};
} // namespace

/// Carries nominal sizes through integer arithmetic, so that a tensor weighs
/// the same before and after a reshape.
void Planner::estimateIndex(Operation *op) {
  auto arithmetic = dyn_cast<InferIntRangeInterface>(op);
  if (!arithmetic || !llvm::all_of(op->getOperandTypes(), [](Type type) {
        return type.isIntOrIndex();
      }))
    return;
  SmallVector<IntegerValueRange> operands;
  for (Value operand : op->getOperands()) {
    unsigned width = ConstantIntRanges::getStorageBitwidth(operand.getType());
    operands.push_back(ConstantIntRanges::constant(estimates.lookup_or(
        operand, APInt(64, kNominalSize).zextOrTrunc(width))));
  }
  arithmetic.inferResultRangesFromOptional(
      operands, [&](Value result, const IntegerValueRange &range) {
        if (range.isUninitialized())
          return;
        if (std::optional<APInt> value = range.getValue().getConstantValue())
          estimates[result] = *value;
      });
}

int64_t Planner::estimate(Extent extent) const {
  if (extent.isConstant())
    return extent.getConstant();
  auto known = estimates.find(extent.getValue());
  if (known == estimates.end() || !known->second.isStrictlyPositive())
    return kNominalSize;
  return known->second.getSExtValue();
}

int64_t Planner::getCost(Value value) {
  // Sixteenths of a byte, so that a view can lose a tie with what it views.
  double cost = value.getDefiningOp()->hasTrait<ViewsOperand>() ? 17 : 16;
  cost *= getByteWidth(value.getType());
  for (Extent extent : shapes.shapeOf(value))
    cost *= static_cast<double>(estimate(extent));
  // The cap keeps flows far from overflow.
  return static_cast<int64_t>(std::clamp(cost, 1.0, 0x1p48));
}

/// Scalars, arguments and results cost nothing to save, and nor does what cheap
/// ops make from them. None of those is a candidate.
void Planner::addCandidates(Operation *op) {
  llvm::SmallSetVector<Value, kMostOrigins + 1> origins;
  SmallVector<MinimumCut::Node> operands;
  bool isCostly = !isCheap(op);
  for (Value operand : op->getOperands()) {
    if (auto known = candidates.find(operand); known != candidates.end()) {
      origins.insert_range(known->second.origins);
      operands.push_back(known->second.available);
      isCostly |= known->second.isCostly;
    }
  }
  bool recomputable = !isCostly && origins.size() <= kMostOrigins;
  if (recomputable && origins.empty())
    return;

  for (Value result : op->getResults()) {
    if (!isTensor(result) || returned.contains(result))
      continue;
    Candidate candidate = {graph.addNode(), graph.addNode(), {}};
    bool isHidden = checkpoints.hides(result) && !byRecipes.contains(result);
    graph.addEdge(candidate.made, candidate.available,
                  isHidden ? MinimumCut::kUncuttable : getCost(result));
    if (recomputable || isHidden) {
      if (recomputable)
        candidate.origins = origins;
      candidate.isCostly = !recomputable;
      for (MinimumCut::Node operand : operands)
        graph.addEdge(operand, candidate.made, MinimumCut::kUncuttable);
    } else {
      candidate.origins.insert(result);
      graph.markSource(candidate.made);
    }
    candidates[result] = std::move(candidate);
  }
}

/// Whether `value`, which backward needs, is saved and not recomputed.
bool Planner::isSaved(Value value, const llvm::BitVector &inBackward) const {
  if (auto known = candidates.find(value); known != candidates.end())
    return !inBackward.test(known->second.made);
  Operation *op = value.getDefiningOp();
  if (!op || !isCheap(op))
    return true;
  return returned.contains(value) && llvm::any_of(op->getOperands(), isTensor);
}

std::string Planner::explain(Value value) const {
  Operation *op = value.getDefiningOp();
  if (op && returned.contains(value))
    return kOwnResultReason.str();
  if (byRecipes.contains(value))
    return byRecipes.at(value);
  if (!op)
    return "an argument, which exists anyway";
  if (!isTensor(value))
    return value.getType().isIndex() ? "a size" : "a scalar";
  if (checkpoints.isInput(value))
    return "an input of a checkpoint";
  if (checkpoints.makes(value))
    return "a result of a checkpoint";

  // Casts and views say little about a value, so name what they were made of.
  auto isOrigin = [&](Value made) {
    return candidates.at(made).origins.contains(made);
  };
  Value source = value;
  while (!isOrigin(source) &&
         (op->hasTrait<ViewsOperand>() || isa<CastOp>(op))) {
    source = op->getOperand(0);
    op = source.getDefiningOp();
  }
  bool isRounded =
      getByteWidth(value.getType()) < getByteWidth(source.getType());
  std::string what = (isRounded ? "a rounded copy of " : "the result of ") +
                     op->getName().stripDialect().str();
  if (!isCheap(op))
    return what + ", which is costly to recompute";
  if (isOrigin(source))
    return what + ", which has too many inputs to recompute";
  return what + ", which is no larger than its inputs";
}

llvm::MapVector<Value, std::string> Planner::plan() {
  for (Operation &op : forward)
    estimateIndex(&op);
  for (Operation &op :
       llvm::make_range(forward.begin(), backward->getIterator()))
    addCandidates(&op);

  SetVector<Value> needed;
  getUsedValuesDefinedAbove(backward.getRegion(), needed);
  for (Value value : needed)
    if (auto known = candidates.find(value); known != candidates.end())
      graph.markSink(known->second.available);
  llvm::BitVector inBackward = graph.solve();

  DenseSet<Value> saved;
  for (size_t next = 0; next < needed.size(); ++next) {
    if (isSaved(needed[next], inBackward))
      saved.insert(needed[next]);
    else
      needed.insert_range(needed[next].getDefiningOp()->getOperands());
  }

  llvm::MapVector<Value, std::string> reasons;
  auto record = [&](ValueRange values) {
    for (Value value : values)
      if (saved.contains(value))
        reasons[value] = explain(value);
  };
  record(forward.getArguments());
  for (Operation &op : forward)
    record(op.getResults());
  return reasons;
}

llvm::MapVector<Value, std::string>
train::planSaves(BackwardOp backward, ShapeResolver &shapes,
                 const DenseMap<Value, std::string> &reasons) {
  return Planner(backward, shapes, reasons).plan();
}
