#include "FusionPlan.h"

#include "Placement.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <queue>

using namespace mlir;

namespace halfulp::codegen {

// Beyond these a kernel spills more than it saves, and is slow to compile.
static constexpr unsigned kMaxRootsPerGroup = 32;
static constexpr unsigned kMaxRowReductions = 6;

FusionPlan::FusionPlan(Block &body, bool fuse) : roots(body, fuse) {
  Operation *lastReduction = nullptr;
  for (Operation &op : body) {
    if (!roots.contains(&op))
      continue;
    bool reducesRows = isRowReduction(&op);
    members[&op].group = &groups.emplace_back(Group{
        {&op}, isOrdered(&op) && !reducesRows ? &op : nullptr, reducesRows});
    if (!fuse)
      continue;
    join(&op);
    joinScales(&op);
    if (!reducesRows)
      continue;
    Operation *earlier = std::exchange(lastReduction, &op);
    if (earlier && areSiblings(earlier, &op) && !wouldDelay(earlier, &op))
      merge(*groupOf(earlier), *groupOf(&op));
  }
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
  if (groupOf(first) == groupOf(second) ||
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
    const Group *group = groupOf(member);
    return llvm::any_of(group->roots, [&](Operation *root) {
      return llvm::any_of(roots.getInputs(root), [&](Value input) {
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
    for (Value input : roots.getInputs(root)) {
      Group *producer = groupOf(input.getDefiningOp());
      if (rank(*producer) == wanted && producer != groupOf(root))
        merge(*producer, *groupOf(root));
    }
}

/// The tensor scales of two copies follow an op that takes no epilogue. They
/// share a kernel, which spares a GPU one launch for one number.
void FusionPlan::joinScales(Operation *root) {
  auto isNumber = [&](Operation *op) {
    const Group *group = groupOf(op);
    return group && group->isPlain() &&
           cast<TensorType>(op->getResult(0).getType()).getRank() == 0;
  };
  if (!isNumber(root))
    return;
  for (Value input : roots.getInputs(root))
    if (Operation *producer = input.getDefiningOp(); writesItself(producer))
      forEachReader(*groupOf(producer), [&](Value, Operation *other, Read) {
        if (isNumber(other) && groupOf(other) != groupOf(root))
          merge(*groupOf(other), *groupOf(root));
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
        members[root].space = space;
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
    members[root].group = &host;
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
    if (groupOf(reader) != &consumer)
      return;
    unsigned from = getSpace(result), to = members.at(reader).space;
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
      const Group *group = groupOf(reader);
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
      for (auto [reader, read] : roots.getReaders(result))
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
      if (const Group *follower = groupOf(reader); follower != &group)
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
  return groupOf(tensor.getDefiningOp());
}

bool FusionPlan::escapes(Value result) const {
  return roots.isReturned(result) || writesItself(result.getDefiningOp()) ||
         llvm::any_of(roots.getReaders(result).keys(), [&](Operation *reader) {
           return groupOf(reader) != getGroup(result);
         });
}

unsigned FusionPlan::getSpace(Value result) const {
  Operation *op = result.getDefiningOp();
  if (isRowReduction(op))
    return kPerRow;
  auto [group, space] = members.at(op);
  return op == group->anchor ? cast<OpResult>(result).getResultNumber() : space;
}

} // namespace halfulp::codegen
