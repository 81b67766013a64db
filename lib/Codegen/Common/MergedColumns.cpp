#include "MergedColumns.h"

#include "Reads.h"
#include "Views.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

using Counts = DenseMap<Value, unsigned>;

// Each `follow` is given how many last dimensions of an op's result merge, at
// least two. It gives how many of the operand's do, or fails if the op tells
// them apart.

static FailureOr<unsigned> follow(linalg::GenericOp op, OpOperand &operand,
                                  unsigned count) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  unsigned first = map.getNumDims() - count;
  auto usesMerged = [&](AffineExpr index) {
    return llvm::any_of(llvm::seq(first, map.getNumDims()), [&](unsigned loop) {
      return index.isFunctionOfDim(loop);
    });
  };
  ArrayRef<AffineExpr> indices = map.getResults();
  if (llvm::none_of(indices, usesMerged))
    return 1;
  AffineMap identity =
      AffineMap::getMultiDimIdentityMap(map.getNumDims(), op.getContext());
  if (indices.take_back(count) != identity.getResults().take_back(count) ||
      llvm::any_of(indices.drop_back(count), usesMerged))
    return failure();
  return count;
}

static FailureOr<unsigned> follow(tensor::ExpandShapeOp op, unsigned count) {
  unsigned covered = 0, groups = 0;
  SmallVector<ReassociationIndices> all = op.getReassociationIndices();
  for (const ReassociationIndices &group : llvm::reverse(all)) {
    covered += group.size();
    ++groups;
    if (covered == count || (covered > count && groups == 1))
      return groups;
  }
  return failure();
}

static FailureOr<unsigned> follow(OpOperand &operand, unsigned count) {
  Operation *op = operand.getOwner();
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return follow(generic, operand, count);
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return follow(expand, count);
  if (isa<tensor::CastOp>(op))
    return count;
  return failure();
}

/// Whether `op` reads a position or an element other than through its operands.
static bool looksAround(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic &&
         llvm::any_of(*generic.getBody(),
                      llvm::IsaPred<linalg::IndexOp, tensor::ExtractOp>);
}

/// How many of its operand's last dimensions `op` makes into columns.
static unsigned countCollapsed(Operation *op) {
  auto collapse = dyn_cast<tensor::CollapseShapeOp>(op);
  if (!collapse || collapse.getResultType().getRank() == 0 ||
      collapse.getSrcType().getShape().back() == 1)
    return 1;
  return collapse.getReassociationIndices().back().size();
}

/// Tries `ofOutputs` dimensions of each output, and up to `ofRuns` of each
/// tensor that is collapsed.
static FailureOr<Counts> tryToMerge(const Kernel &kernel, unsigned ofOutputs,
                                    unsigned ofRuns) {
  Counts merged;
  auto agrees = [&](Value tensor, unsigned own) {
    return merged.try_emplace(tensor, own).first->second == own;
  };
  for (const Kernel::Output &output : kernel.getOutputs())
    merged[output.value] = merged[output.destination] = ofOutputs;

  for (Operation &op : llvm::reverse(kernel.getFunction().front())) {
    unsigned own = op.getNumResults() ? merged.lookup(op.getResult(0)) : 0;
    // A reshape of memory is read by its own sizes.
    if (!own || isa<BlockArgument>(skipReshapes(op.getResult(0))))
      continue;
    if (looksAround(&op))
      return failure();
    for (OpOperand &operand : op.getOpOperands()) {
      if (!isa<TensorType>(operand.get().getType()) ||
          operand.get().getDefiningOp<tensor::EmptyOp>())
        continue;
      FailureOr<unsigned> source = own == 1
                                       ? std::min(ofRuns, countCollapsed(&op))
                                       : follow(operand, own);
      if (failed(source) || !agrees(operand.get(), *source))
        return failure();
    }
  }
  return merged;
}

Counts findMergedColumns(const Kernel &kernel) {
  const Shape &shape = kernel.shapeOf(kernel.getOutputs().front().value);
  auto hasShape = [&](Value tensor) {
    return isSameShape(kernel.shapeOf(tensor), shape);
  };
  if (shape.empty() || shape.back().isSameAs(1) ||
      !llvm::all_of(kernel.getOutputs(), [&](const Kernel::Output &output) {
        return hasShape(output.value);
      }))
    return Counts();
  for (unsigned count = shape.size(); count > 1; --count)
    if (FailureOr<Counts> merged = tryToMerge(kernel, count, 1);
        succeeded(merged))
      return *merged;
  return Counts();
}

Counts findMergedRuns(const Kernel &kernel) {
  unsigned most = 1;
  for (Operation &op : kernel.getFunction().front())
    if (crossesRows(&op))
      most = std::max(most, countCollapsed(&op));
  for (unsigned count = most; count > 1; --count)
    if (FailureOr<Counts> merged = tryToMerge(kernel, 1, count);
        succeeded(merged))
      return *merged;
  return Counts();
}

} // namespace halfulp::codegen
