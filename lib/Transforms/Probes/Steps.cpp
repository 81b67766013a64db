#include "Probes/Steps.h"

#include "Autodiff/Saved.h"
#include "Rules.h"
#include "halfulp/Dialect/Train/Mask.h"
#include "halfulp/Support/Names.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

bool train::haveOneOrigin(Operation *first, Operation *second) {
  auto getOrigin = [](Operation *op) {
    return std::pair(op->getLoc()->findInstanceOf<FileLineColLoc>(),
                     op->getLoc()->findInstanceOf<NameLoc>());
  };
  return getOrigin(first) == getOrigin(second);
}

static SmallVector<Value> getSources(Operation *op) {
  SmallVector<Value> sources;
  for (OpOperand &use : op->getOpOperands())
    if (isa<FloatType>(getElementTypeOrSelf(use.get())) && isRead(use) &&
        !llvm::is_contained(sources, use.get()))
      sources.push_back(use.get());
  return sources;
}

Value train::getConverted(Operation *op) {
  if (!op->hasTrait<RoundsExplicitly>() || op->getNumResults() != 1)
    return {};
  auto read =
      llvm::filter_to_vector(llvm::make_pointer_range(op->getOpOperands()),
                             [](OpOperand *use) { return isRead(*use); });
  return read.size() == 1 && getFloatElementType(read.front()->get())
             ? read.front()->get()
             : Value();
}

/// What `function` returns, without what it does only to have it saved.
static DenseSet<Value> findOwnResults(func::FuncOp function) {
  SmallVector<Value> results = function.front().getTerminator()->getOperands();
  for (auto backward : function->getBlock()->getOps<func::FuncOp>()) {
    if (backward->getAttr(kForwardAttribute) != function.getSymNameAttr())
      continue;
    for (unsigned index : llvm::seq(backward.getNumArguments()))
      if (auto saved =
              backward.getArgAttrOfType<SavedAttr>(index, SavedAttr::kName);
          saved && saved.getFrom() == SavedFrom::Result &&
          saved.getReason() != kOwnResultReason &&
          saved.getIndex() < results.size())
        results[saved.getIndex()] = {};
  }
  return {llvm::from_range, results};
}

/// The values that reach a mask's place, and no other arithmetic or caller.
static DenseSet<Value> findMasks(Block &body, const DenseSet<Value> &returned) {
  DenseSet<Value> masks;
  auto masksWith = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto masked = dyn_cast<MaskedOpInterface>(user))
      return masked.getMask() == use.get();
    return (user->hasTrait<MovesElements>() || user->hasTrait<AppliesMasks>() ||
            getConverted(user)) &&
           masks.contains(user->getResult(0));
  };
  // Saving a mask for backward, or comparing it, computes nothing.
  auto computesWith = [](OpOperand &use) {
    return isRead(use) &&
           llvm::any_of(use.getOwner()->getResults(), getFloatElementType);
  };
  for (Operation &op : llvm::reverse(body))
    for (Value result : op.getResults()) {
      auto uses = llvm::make_filter_range(result.getUses(), computesWith);
      if (!uses.empty() && !returned.contains(result) &&
          llvm::all_of(uses, masksWith))
        masks.insert(result);
    }
  return masks;
}

static bool isStep(OpResult result) {
  Operation *op = result.getOwner();
  FloatType element = getFloatElementType(result);
  if (!element || !isa<TrainDialect>(op->getDialect()) ||
      op->hasTrait<MovesElements>())
    return false;
  if (Value input = getConverted(op))
    return promote(getFloatElementType(input), element) != element;
  // Statistics may be infinite by design, as those of a masked row are.
  auto accumulating = dyn_cast<AccumulatingOpInterface>(op);
  return !accumulating ||
         !llvm::is_contained(accumulating.getStatistics(), result);
}

/// Whether `conversion` is the one rounding of the op of `step`. That of a
/// gradient has the location of the value that it is the gradient of.
static bool roundsFor(Operation *conversion, const Step &step) {
  return !step.getOp()->hasTrait<RoundsExplicitly>() && !step.rounding &&
         (isa<BackwardOpInterface>(conversion)
              ? step.readers.size() == 1
              : haveOneOrigin(conversion, step.getOp()));
}

Steps::Steps(func::FuncOp function) {
  DenseSet<Value> returned = findOwnResults(function);
  DenseSet<Value> masks = findMasks(function.front(), returned);
  for (auto [position, op] : llvm::enumerate(function.front()))
    for (OpResult result : op.getResults()) {
      if (!isStep(result) || llvm::none_of(result.getUses(), isRead))
        continue;
      Step &step = steps.emplace_back();
      step.result = result;
      step.position = position;
      step.isMask = masks.contains(result);
      step.isReturned = returned.contains(result);
      step.sources = getSources(&op);
      for (OpOperand &use : result.getUses())
        if (isRead(use))
          step.readers.push_back(use.getOwner());
    }

  for (Step &step : steps) {
    byValue[step.result] = &step;
    Step *rounded = byValue.lookup(getConverted(step.getOp()));
    if (rounded && roundsFor(step.getOp(), *rounded)) {
      rounded->rounding = &step;
      step.isOwnRounding = true;
    }
  }
}
