#include "Roots.h"

#include "Placement.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

/// Beyond this a kernel spills more than it saves, and is slow to compile.
static constexpr unsigned kMaxOpsPerRoot = 512;
/// Views cost nothing to run, but a chain of them is evaluated by recursion.
static constexpr unsigned kMaxOpsThroughViews = 2 * kMaxOpsPerRoot;

/// A kernel takes an argument for each tensor that it joins, and a GPU allows
/// only so many. So a concatenation of this many is not inlined into another.
static constexpr unsigned kManyParts = 16;

/// Whether `op` is a number that is there only for its checks.
static bool onlyChecks(Operation &op) {
  return op.getNumResults() == 1 && op.use_empty() &&
         !isMemoryEffectFree(&op) &&
         isa<RankedTensorType>(op.getResult(0).getType()) &&
         !cast<RankedTensorType>(op.getResult(0).getType()).getRank();
}

bool isOrdered(Operation *op) {
  return isa<ordered::OrderedDialect>(op->getDialect());
}

bool writesItself(Operation *anchor) {
  return isa_and_present<ordered::QuantizeOp>(anchor);
}

/// Whether `narrowing` is the first to round what a product or the like gives,
/// which need never take memory if `narrowing` does.
static bool roundsAnchor(Operation *narrowing,
                         const DenseSet<Value> &returned) {
  auto isLeaf = [&](Value tensor) {
    Operation *op = tensor.getDefiningOp();
    return isOrdered(op) || isNarrowing(op) || returned.contains(tensor);
  };
  for (auto [tensor, read] : traceReads(narrowing->getOperand(0), isLeaf)) {
    Operation *op = tensor.getDefiningOp();
    bool isStatistic = isa_and_present<ordered::ReduceOp>(op) && read.repeated;
    if (op && isOrdered(op) && !isStatistic && !writesItself(op) &&
        !returned.contains(tensor))
      return true;
  }
  return false;
}

Roots::Roots(Block &body, bool fuse) {
  for (Value result : body.getTerminator()->getOperands())
    if (isa<TensorType>(result.getType()))
      returned.insert(skipReshapes(result));
  for (Operation &op : body)
    if (onlyChecks(op))
      returned.insert(op.getResult(0));
  choose(body, fuse);
}

void Roots::choose(Block &body, bool fuse) {
  DenseSet<Value> required = returned;
  for (Operation &op : llvm::reverse(body)) {
    if (op.getNumResults() == 0 || !isa<TensorType>(op.getResult(0).getType()))
      continue;
    bool isRead = false, isRequired = false;
    for (Value result : op.getResults()) {
      collectReaders(result);
      isRead |= !readers[result].empty();
      isRequired |= required.contains(result);
    }
    if (!isRead && !isRequired)
      continue;
    bool isInPlace = op.hasAttr(kInPlaceAttribute);
    if (crossesRows(&op) && !isInPlace &&
        (isRequired || !isOnlyReduced(op.getResult(0))))
      required.insert(skipReshapes(op.getResult(0)));

    isRequired |= op.hasAttr(kStoredAttribute) || isPermuted(&op);
    bool computes = !isReshape(&op) && !isa<tensor::EmptyOp>(op);
    if (isInPlace ||
        (!isRequired && !(fuse ? deservesMemory(&op) : computes))) {
      for (Operation *reader : readers[op.getResult(0)].keys())
        ++roots[reader].weight;
      continue;
    }
    roots[&op] = {};
    for (Value result : op.getResults())
      for (Operation *reader : readers[result].keys())
        roots[reader].inputs.push_back(result);
  }
}

void Roots::collectReaders(Value tensor) {
  Readers found;
  auto add = [&](Operation *root, Read read) {
    if (auto [known, isNew] = found.try_emplace(root, read); !isNew)
      known->second = known->second.join(read);
  };
  for (OpOperand &use : tensor.getUses()) {
    Operation *reader = getReader(use);
    if (roots.contains(reader))
      add(reader, isLayout(reader) || isPermuted(reader)
                      ? Read()
                      : readThrough(use, {}));
    else if (reader->getNumResults())
      for (auto [root, outer] : readers[reader->getResult(0)])
        add(root, isPermuted(root) ? Read() : readThrough(use, outer));
  }
  readers[tensor] = std::move(found);
}

bool Roots::deservesMemory(Operation *op) const {
  if (isOrdered(op) ||
      (isa<tensor::ConcatOp>(op) && op->getNumOperands() >= kManyParts))
    return true;
  const Readers &found = readers.at(op->getResult(0));
  if (isFreeToRepeat(op))
    return isa<linalg::GenericOp, tensor::ExtractSliceOp>(op) &&
           llvm::any_of(found.keys(), [&](Operation *root) {
             return roots.at(root).weight >= kMaxOpsThroughViews;
           });
  auto [root, read] = found.front();
  // A reader that cannot share a kernel with the producers should load the
  // narrow value, not the wide one.
  bool loadsNarrow =
      isNarrowing(op) && (writesItself(root) ? roundsAnchor(op, returned)
                                             : read.kind == Read::Other);
  return found.size() > 1 || read.repeated || loadsNarrow ||
         roots.at(root).weight >= kMaxOpsPerRoot;
}

/// Whether all that reads `tensor` are the terms of row reductions, each at its
/// own position. Those can take it run by run.
bool Roots::isOnlyReduced(Value tensor) const {
  return llvm::all_of(readers.at(tensor), [](const auto &reader) {
    return isRowReduction(reader.first) && reader.second.kind == Read::Element;
  });
}

} // namespace halfulp::codegen
