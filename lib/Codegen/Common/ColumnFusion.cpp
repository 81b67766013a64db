// A norm's backward pass sums the same operands along its rows, for the input's
// gradient, and across them, for its parameters'. One kernel can do both.

#include "FusionPlan.h"
#include "Placement.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Support/ByteWidth.h"
#include "halfulp/Support/Order.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace halfulp::codegen {

/// With fewer rows, passing the lanes through memory costs more than reading
/// the operands again.
static constexpr int64_t kLeastRows = 2 * kReductionLanes;
/// A block keeps the sums in registers.
static constexpr unsigned kMaxColumnReductions = 4;
static constexpr int64_t kMaxSumBytes = 2 * kReductionBlock * sizeof(float);

static int64_t countColumns(Value tensor) {
  std::optional<unsigned> dimension = getColumnDimension(tensor);
  return dimension ? cast<ShapedType>(tensor.getType()).getDimSize(*dimension)
                   : 1;
}

/// Whether `op` reduces all rows of a matrix, each of which a block can hold.
static bool isCandidate(Operation *op) {
  auto reduce = dyn_cast_if_present<ordered::ReduceOp>(op);
  if (!reduce || reduce.getDimension() != 0)
    return false;
  ArrayRef<int64_t> shape = reduce.getInput().getType().getShape();
  return shape.size() == 2 && shape[1] > 1 && shape[1] <= kReductionBlock &&
         (ShapedType::isDynamic(shape[0]) || shape[0] >= kLeastRows);
}

void FusionPlan::absorbColumnReductions() {
  auto isRoot = [&](Value tensor) { return getGroup(tensor) != nullptr; };
  // The row kernels that load or compute each tensor, element for element.
  DenseMap<Value, SmallVector<Group *, 1>> holders;
  for (Group &group : groups) {
    if (!group.rowReductions)
      continue;
    SmallVector<Value> terms;
    for (Operation *root : group.roots)
      if (isRowReduction(root))
        terms.push_back(root->getOperand(0));
      else if (members.at(root).space == kPerElement)
        holders[root->getResult(0)].push_back(&group);
    for (auto [tensor, read] : traceReads(terms, isRoot))
      if (read.kind == Read::Element)
        holders[tensor].push_back(&group);
  }

  for (Group &guest : groups) {
    if (!isCandidate(guest.anchor))
      continue;
    auto reads = traceReads(guest.anchor->getOperand(0), isRoot);
    for (auto [tensor, read] : reads)
      if (read.kind == Read::Element &&
          llvm::any_of(holders.lookup(tensor), [&](Group *host) {
            return absorb(*host, guest, reads);
          }))
        break;
  }
}

/// `termReads` are those of `guest`'s reduction, which has the rows of `host`.
bool FusionPlan::absorb(Group &host, Group &guest,
                        const llvm::MapVector<Value, Read> &termReads) {
  Value sums = guest.anchor->getResult(0);
  int64_t columns = countColumns(sums);
  int64_t sumBytes = (host.columnReductions + 1) * columns *
                     getByteWidth(getElementTypeOrSelf(sums));
  bool allFit =
      host.columnReductions < kMaxColumnReductions && sumBytes <= kMaxSumBytes;
  for (Operation *root : host.roots) {
    bool takesOperand = isRowReduction(root) || isLayout(root);
    if (isRowReduction(root) || members.at(root).space == kPerElement)
      allFit &= columns == countColumns(takesOperand ? root->getOperand(0)
                                                     : root->getResult(0));
  }
  forEachReader(guest, [&](Value, Operation *reader, Read) {
    allFit &= groupOf(reader) != &host;
  });
  forEachReader(host, [&](Value result, Operation *reader, Read read) {
    if (groupOf(reader) != &guest)
      return;
    unsigned space = getSpace(result);
    if (reader != guest.anchor)
      allFit &= space == kPerColumn && read.kind == Read::Element;
    else if (space == kPerColumn || isLayout(result.getDefiningOp()))
      allFit = false;
    else
      allFit &= termReads.lookup(result).kind ==
                (space == kPerRow ? Read::Row : Read::Element);
  });
  if (!allFit || reachesIndirectly(host, guest) ||
      reachesIndirectly(guest, host))
    return false;

  for (Operation *root : guest.roots) {
    members[root].group = &host;
    members[root].space = kPerColumn;
  }
  host.roots.append(guest.roots);
  ++host.columnReductions;
  guest = {};
  return true;
}

} // namespace halfulp::codegen
