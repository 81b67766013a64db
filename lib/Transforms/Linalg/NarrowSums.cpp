#include "NarrowSums.h"

#include "RunningSums.h"
#include "halfulp/Dialect/Train/Dialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace halfulp::train {

static unsigned getWidth(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

static Operation *getOwner(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? op : value.getParentRegion()->getParentOp();
}

/// A named op's body follows from its types, so all of it widens or none. One
/// that reduces converts its inputs itself.
static void addNamedBody(NarrowSum &sum, linalg::LinalgOp op) {
  auto add = [&](ValueRange values) {
    for (Value value : values)
      if (isa<FloatType>(value.getType()) &&
          getWidth(value.getType()) <= getWidth(sum.wide))
        sum.values.insert(value);
  };
  if (!op.getNumReductionLoops())
    add(op.getBlock()->getArguments());
  for (Operation &step : *op.getBlock())
    add(step.getResults());
}

/// Adds all that must have the type of what `sum` has so far.
static void addTies(NarrowSum &sum, const ValueFlow &flows) {
  for (size_t next = 0; next < sum.values.size(); ++next) {
    Value value = sum.values[next];
    for (const Flow &flow : flows.into(value)) {
      sum.operands.insert(flow.use);
      for (const Flow &sibling : flows.from(flow.use->get()))
        if (sibling.use == flow.use)
          sum.values.insert(sibling.to);
    }
    Operation *owner = getOwner(value);
    // A mask's region has no room for a rounding.
    if (auto mask = dyn_cast_if_present<vector::MaskOp>(owner->getParentOp()))
      sum.values.insert_range(mask.getResults());
    if (auto linalg = dyn_cast<linalg::LinalgOp>(owner)) {
      if (linalg.getRegionBuilder())
        addNamedBody(sum, linalg);
    } else if (owner->getNumRegions() == 0) {
      for (OpOperand &use : owner->getOpOperands())
        if (holdsFloats(use.get()))
          sum.operands.insert(&use);
    }
  }
}

/// Whether `value` is the argument of a loop that only hands the sum down and
/// takes it back, as the loops over a matmul's rows and columns do. Widening
/// that too converts the tensor once, and not for each tile.
static bool handsDown(const NarrowSum &sum, const ValueFlow &flows,
                      Value value) {
  return isa<BlockArgument>(value) &&
         isa<LoopLikeOpInterface>(getOwner(value)) &&
         llvm::any_of(flows.into(value), [&](const Flow &flow) {
           return sum.values.contains(flow.from) &&
                  isa<LoopLikeOpInterface>(getOwner(flow.from));
         });
}

/// Whether `value` is a step towards a term, in the loop and for the sum alone.
/// A cast is a rounding that the program asked for, and stays.
static bool isStepOfTerm(const NarrowSum &sum, Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->getNumResults() == 1 && sum.op->isProperAncestor(op) &&
         isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         !isa<arith::ConstantOp, CastOpInterface>(op) &&
         getWidth(value.getType()) < getWidth(sum.wide) &&
         llvm::all_of(
             value.getUses(),
             [&](OpOperand &use) { return sum.operands.contains(&use); });
}

/// Whether `value` is the element, in an elementwise body, of a narrow sum that
/// the loop of `sum` makes: a partial sum, which is not rounded either.
static bool isPartialSum(const NarrowSum &sum, Value value,
                         ArrayRef<NarrowSum> sums) {
  auto linalg = dyn_cast<linalg::LinalgOp>(getOwner(value));
  auto argument = dyn_cast<BlockArgument>(value);
  if (!linalg || !argument || linalg.getNumReductionLoops())
    return false;
  Value tensor = linalg.getMatchingOpOperand(argument)->get();
  return llvm::any_of(sums, [&](const NarrowSum &part) {
    return sum.op->isProperAncestor(part.op) && part.values.contains(tensor);
  });
}

static void complete(NarrowSum &sum, const ValueFlow &flows,
                     ArrayRef<NarrowSum> sums) {
  for (size_t known = 0; known != sum.values.size();) {
    addTies(sum, flows);
    known = sum.values.size();
    for (OpOperand *use : sum.operands)
      if (Value value = use->get(); handsDown(sum, flows, value) ||
                                    isStepOfTerm(sum, value) ||
                                    isPartialSum(sum, value, sums))
        sum.values.insert(value);
  }
}

static StringRef findObstacle(const NarrowSum &sum) {
  auto isMemory = [](Value value) {
    return isa<BaseMemRefType>(value.getType());
  };
  if (!sum.op->isRegistered())
    return "the op is of an unknown dialect; give it wide operands and results";
  if (llvm::any_of(sum.values, isMemory) ||
      llvm::any_of(sum.operands,
                   [&](OpOperand *use) { return isMemory(use->get()); }))
    return "the sum is kept in a memref; give that the wide type, or upcast "
           "before bufferization";
  if (llvm::any_of(sum.values, [](Value value) {
        return isa<UnrankedTensorType>(value.getType());
      }))
    return "the sum is kept in a tensor of unknown rank; give that a rank";
  if (llvm::any_of(sum.operands, [](OpOperand *use) {
        return isa<func::CallOp>(use->getOwner());
      }))
    return "the sum passes through a call; run --train-inline-calls first";
  return {};
}

/// The sum among `sums` that `running` is a part of, as an inner loop's is.
static NarrowSum *findEnclosing(MutableArrayRef<NarrowSum> sums, Operation *op,
                                const RunningSum &running) {
  auto *found = llvm::find_if(sums, [&](const NarrowSum &sum) {
    return sum.op->isAncestor(op) &&
           llvm::any_of(running.values, [&](Value value) {
             return sum.values.contains(value);
           });
  });
  return found == sums.end() ? nullptr : found;
}

std::vector<NarrowSum> findNarrowSums(Operation *root) {
  ValueFlow flows(root);
  std::vector<NarrowSum> sums;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (const RunningSum &running : findRunningSums(flows, op)) {
      SmallVector<Type> types =
          llvm::map_to_vector(running.values, [](Value value) {
            return getElementTypeOrSelf(value);
          });
      auto isNarrower = [](Type a, Type b) {
        return getWidth(a) < getWidth(b);
      };
      Type narrow = *llvm::min_element(types, isNarrower);
      Type wanted = TargetAttr::lookup(op).accumulatorFor(narrow);
      if (!isNarrower(narrow, wanted))
        continue;
      NarrowSum *sum = findEnclosing(sums, op, running);
      if (!sum)
        sum = &sums.emplace_back(
            NarrowSum{op, running.addition, narrow, wanted, {}, {}, {}});
      sum->wide = std::max(sum->wide, *llvm::max_element(types, isNarrower),
                           isNarrower);
      sum->values.insert_range(running.values);
      addTies(*sum, flows);
    }
  });
  for (NarrowSum &sum : sums) {
    complete(sum, flows, sums);
    sum.obstacle = findObstacle(sum);
  }
  return sums;
}

void reportNarrowSum(const NarrowSum &sum) {
  // A loop of branches has no op but its function.
  Operation *blamed = isa<func::FuncOp>(sum.op) ? sum.addition : sum.op;
  InFlightDiagnostic error = emitError(blamed->getLoc());
  error << "'" << blamed->getName() << "' accumulates ";
  if (sum.op->getNumResults() > 1)
    if (const auto *result = llvm::find_if(
            sum.values,
            [&](Value value) { return value.getDefiningOp() == sum.op; });
        result != sum.values.end())
      error << "result " << cast<OpResult>(*result).getResultNumber() << " ";
  error << "in " << sum.narrow << " instead of " << sum.wide << " (N2)";
  if (sum.obstacle.empty())
    error << "; run --train-upcast-accumulators";
  else
    error << ", and cannot be upcast: " << sum.obstacle;
  // A named op's body has no place of its own.
  if (sum.addition && sum.addition->getLoc() != blamed->getLoc() &&
      !isa<UnknownLoc>(sum.addition->getLoc()))
    error.attachNote(sum.addition->getLoc()) << "a term is added here";
}

LogicalResult reportNarrowSums(Operation *root) {
  std::vector<NarrowSum> sums = findNarrowSums(root);
  llvm::for_each(sums, reportNarrowSum);
  return success(sums.empty());
}

} // namespace halfulp::train
