#include "Autodiff/Checkpoints.h"

#include "halfulp/Dialect/Train/Precision.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

LogicalResult train::checkBrackets(func::FuncOp function) {
  WalkResult walk = function.walk([](Block *block) -> WalkResult {
    SmallVector<Operation *> open;
    for (Operation &op : *block) {
      if (isa<CheckpointOp>(op))
        open.push_back(&op);
      if (!isa<EndCheckpointOp>(op))
        continue;
      if (open.empty())
        return op.emitOpError("has no train.checkpoint before it");
      open.pop_back();
    }
    if (!open.empty())
      return open.back()->emitOpError("has no train.end_checkpoint after it");
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

void train::eraseBrackets(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (isa<CheckpointOp, EndCheckpointOp>(op))
      op->erase();
  });
}

Checkpoints::Checkpoints(Block &forward) : forward(forward) {
  SmallVector<Operation *> open;
  for (Operation &op : forward) {
    if (isa<CheckpointOp>(op))
      open.push_back(&op);
    else if (isa<EndCheckpointOp>(op))
      open.pop_back();
    else if (!open.empty())
      starts[&op] = open.front();
  }
}

bool Checkpoints::hides(Value value) const {
  Operation *op = value.getDefiningOp(), *start = starts.lookup(op);
  if (!start || op->getNumRegions() || !isMemoryEffectFree(op))
    return false;
  return llvm::all_of(value.getUsers(), [&](Operation *user) {
    user = forward.findAncestorOpInBlock(*user);
    return isa<BackwardOp, tensor::DimOp>(user) || starts.lookup(user) == start;
  });
}

bool Checkpoints::isInput(Value value) const {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    Operation *start = starts.lookup(user);
    return start && start != starts.lookup(value.getDefiningOp());
  });
}
