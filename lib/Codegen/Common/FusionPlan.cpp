#include "FusionPlan.h"

#include "Placement.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <queue>

using namespace mlir;

namespace halfulp::codegen {

// Beyond these a kernel spills more than it saves, and is slow to compile.
static constexpr unsigned kMaxOpsPerRoot = 512;
static constexpr unsigned kMaxRootsPerGroup = 32;
static constexpr unsigned kMaxRowReductions = 6;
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

static bool isOrdered(Operation *op) {
  return isa<ordered::OrderedDialect>(op->getDialect());
}

static bool isLayout(Operation *op) { return op->hasAttr(kLayoutAttribute); }

static bool isPermuted(Operation *op) {
  return op->hasAttr(kPermutedAttribute);
}

/// Whether `anchor` writes its results itself. It then shares its kernel with
/// no other root, and each of its results takes memory.
static bool writesItself(Operation *anchor) {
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

FusionPlan::FusionPlan(Block &body, bool fuse) {
  for (Value result : body.getTerminator()->getOperands())
    if (isa<TensorType>(result.getType()))
      returned.insert(skipReshapes(result));
  for (Operation &op : body)
    if (onlyChecks(op))
      returned.insert(op.getResult(0));
  chooseRoots(body, fuse);

  Operation *lastReduction = nullptr;
  for (Operation &op : body) {
    if (!roots.contains(&op))
      continue;
    bool reducesRows = isRowReduction(&op);
    roots[&op].group = &groups.emplace_back(Group{
        {&op}, isOrdered(&op) && !reducesRows ? &op : nullptr, reducesRows});
    if (!fuse)
      continue;
    join(&op);
    joinScales(&op);
    if (!reducesRows)
      continue;
    Operation *earlier = std::exchange(lastReduction, &op);
    if (earlier && areSiblings(earlier, &op) && !wouldDelay(earlier, &op))
      merge(*roots[earlier].group, *roots[&op].group);
  }
}

void FusionPlan::chooseRoots(Block &body, bool fuse) {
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

void FusionPlan::collectReaders(Value tensor) {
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

bool FusionPlan::deservesMemory(Operation *op) const {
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
bool FusionPlan::isOnlyReduced(Value tensor) const {
  return llvm::all_of(readers.at(tensor), [](const auto &reader) {
    return isRowReduction(reader.first) && reader.second.kind == Read::Element;
  });
}

/// Whether two row reductions, in groups of their own, pass over one tensor in
/// the same rows. Neither need read the other, as batch norm's gradients do
/// not.
bool FusionPlan::areSiblings(Operation *first, Operation *second) const {
  auto getSizes = [](Operation *reduction) {
    return cast<ordered::ReduceOp>(reduction)
        .getInit()
        .getDefiningOp<tensor::EmptyOp>();
  };
  if (roots.at(first).group == roots.at(second).group ||
      first->getOperandTypes() != second->getOperandTypes() ||
      !getSizes(first) || !getSizes(second) ||
      !llvm::equal(getSizes(first).getOperands(),
                   getSizes(second).getOperands()))
    return false;
  auto isRoot = [&](Value tensor) {
    return roots.contains(tensor.getDefiningOp());
  };
  auto reads = traceReads(first->getOperand(0), isRoot);
  return llvm::any_of(
      traceReads(second->getOperand(0), isRoot), [&](const auto &read) {
        return !read.second.repeated && getColumnDimension(read.first) &&
               reads.contains(read.first);
      });
}

/// Whether `total` would wait for a row kernel only by joining `sibling`. What
/// reads it could then not join that kernel: a mean loss's gradient, which
/// needs the count of targets, would pass over the logits once more.
bool FusionPlan::wouldDelay(Operation *sibling, Operation *total) const {
  auto waitsForRows = [&](Operation *member) {
    const Group *group = roots.at(member).group;
    return llvm::any_of(group->roots, [&](Operation *root) {
      return llvm::any_of(roots.at(root).inputs, [&](Value input) {
        return getGroup(input) != group && getGroup(input)->rowReductions;
      });
    });
  };
  return cast<TensorType>(total->getResult(0).getType()).getRank() == 0 &&
         waitsForRows(sibling) && !waitsForRows(total);
}

void FusionPlan::join(Operation *root) {
  // An anchor first: its result then never leaves the registers. Inputs are in
  // reverse order, and the latest producer is the least likely to be waited
  // for.
  auto rank = [](const Group &group) {
    return group.anchor ? 0 : group.rowReductions ? 1 : 2;
  };
  for (int wanted : llvm::seq(3))
    for (Value input : roots[root].inputs) {
      Group *producer = roots[input.getDefiningOp()].group;
      if (rank(*producer) == wanted && producer != roots[root].group)
        merge(*producer, *roots[root].group);
    }
}

/// The tensor scales of two copies follow an op that takes no epilogue. They
/// share a kernel, which spares a GPU one launch for one number.
void FusionPlan::joinScales(Operation *root) {
  auto isNumber = [&](Operation *op) {
    const Group *group = roots.at(op).group;
    return group && group->isPlain() &&
           cast<TensorType>(op->getResult(0).getType()).getRank() == 0;
  };
  if (!isNumber(root))
    return;
  for (Value input : roots[root].inputs)
    if (Operation *producer = input.getDefiningOp(); writesItself(producer))
      forEachReader(*roots[producer].group, [&](Value, Operation *other, Read) {
        if (isNumber(other) && roots[other].group != roots[root].group)
          merge(*roots[other].group, *roots[root].group);
      });
}

bool FusionPlan::merge(Group &first, Group &second) {
  Group &host = first.isPlain() ? second : first;
  Group &guest = first.isPlain() ? first : second;
  if ((!guest.isPlain() && (host.anchor || guest.anchor)) ||
      writesItself(host.anchor) ||
      host.roots.size() + guest.roots.size() > kMaxRootsPerGroup ||
      host.rowReductions + guest.rowReductions > kMaxRowReductions)
    return false;

  auto place = [&](unsigned space) {
    if (guest.isPlain())
      for (Operation *root : guest.roots)
        roots[root].space = space;
    // What a row kernel gives for each row, it stores densely.
    bool isPerRow = host.rowReductions && space == kPerRow;
    return !(isPerRow && llvm::any_of(guest.roots, isLayout)) &&
           fits(host, guest) && fits(guest, host);
  };
  unsigned spaces = host.anchor          ? host.anchor->getNumResults()
                    : host.rowReductions ? kPerRow + 1
                                         : 1;
  if (llvm::none_of(llvm::seq(spaces), place) ||
      reachesIndirectly(host, guest) || reachesIndirectly(guest, host)) {
    place(0);
    return false;
  }
  for (Operation *root : guest.roots)
    roots[root].group = &host;
  host.roots.append(guest.roots);
  host.rowReductions += guest.rowReductions;
  guest = {};
  return true;
}

/// Whether `consumer` reads `producer` only where one kernel would have it.
bool FusionPlan::fits(const Group &producer, const Group &consumer) const {
  bool hasRows = producer.rowReductions || consumer.rowReductions;
  bool allFit = true;
  forEachReader(producer, [&](Value result, Operation *reader, Read read) {
    if (roots.at(reader).group != &consumer)
      return;
    unsigned from = getSpace(result), to = roots.at(reader).space;
    allFit &= (read.kind == Read::Element && from == to) ||
              (read.kind == Read::Row && hasRows && from == kPerRow &&
               to == kPerElement);
  });
  return allFit;
}

/// Whether a third group would have to run between the two.
bool FusionPlan::reachesIndirectly(const Group &from, const Group &to) const {
  llvm::SetVector<const Group *> reached;
  reached.insert(&from);
  bool found = false;
  for (size_t next = 0; next < reached.size() && !found; ++next)
    forEachReader(*reached[next], [&](Value, Operation *reader, Read) {
      const Group *group = roots.at(reader).group;
      found |= group == &to && next > 0;
      if (group && group != &to)
        reached.insert(group);
    });
  return found;
}

void FusionPlan::forEachReader(
    const Group &group,
    function_ref<void(Value, Operation *, Read)> visit) const {
  for (Operation *root : group.roots)
    for (Value result : root->getResults())
      for (auto [reader, read] : readers.at(result))
        visit(result, reader, read);
}

SmallVector<const FusionPlan::Group *> FusionPlan::getSchedule() const {
  // Of the groups that are ready, the one whose last op came first goes next.
  // That keeps to the program's order, and so to its use of memory.
  auto getLast = [](const Group *group) {
    return *llvm::max_element(group->roots,
                              std::mem_fn(&Operation::isBeforeInBlock));
  };
  auto isLater = [&](const Group *a, const Group *b) {
    return getLast(b)->isBeforeInBlock(getLast(a));
  };
  auto forEachFollower = [&](const Group &group, auto visit) {
    forEachReader(group, [&](Value, Operation *reader, Read) {
      if (const Group *follower = roots.at(reader).group; follower != &group)
        visit(follower);
    });
  };
  DenseMap<const Group *, unsigned> waiting;
  for (const Group &group : groups)
    forEachFollower(group, [&](const Group *follower) { ++waiting[follower]; });
  std::priority_queue<const Group *, std::vector<const Group *>,
                      decltype(isLater)>
      ready(isLater);
  for (const Group &group : groups)
    if (!group.roots.empty() && !waiting.lookup(&group))
      ready.push(&group);

  SmallVector<const Group *> schedule;
  while (!ready.empty()) {
    schedule.push_back(ready.top());
    ready.pop();
    forEachFollower(*schedule.back(), [&](const Group *follower) {
      if (--waiting[follower] == 0)
        ready.push(follower);
    });
  }
  return schedule;
}

const FusionPlan::Group *FusionPlan::getGroup(Value tensor) const {
  auto root = roots.find(tensor.getDefiningOp());
  return root == roots.end() ? nullptr : root->second.group;
}

bool FusionPlan::escapes(Value result) const {
  return returned.contains(result) || writesItself(result.getDefiningOp()) ||
         llvm::any_of(readers.at(result).keys(), [&](Operation *reader) {
           return roots.at(reader).group != getGroup(result);
         });
}

unsigned FusionPlan::getSpace(Value result) const {
  Operation *op = result.getDefiningOp();
  if (isRowReduction(op))
    return kPerRow;
  const Root &root = roots.at(op);
  return op == root.group->anchor ? cast<OpResult>(result).getResultNumber()
                                  : root.space;
}

} // namespace halfulp::codegen
