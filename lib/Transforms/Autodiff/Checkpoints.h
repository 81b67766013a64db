// The runs of ops between `train.checkpoint` and `train.end_checkpoint` (N9).

#ifndef HALFULP_LIB_TRANSFORMS_AUTODIFF_CHECKPOINTS_H
#define HALFULP_LIB_TRANSFORMS_AUTODIFF_CHECKPOINTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::train {

/// On an op that backward runs again because a checkpoint hid its result.
inline constexpr llvm::StringLiteral kCheckpointedAttribute =
    "halfulp.checkpointed";

/// Reports a bracket in `function` that has no partner in its block.
llvm::LogicalResult checkBrackets(mlir::func::FuncOp function);

void eraseBrackets(mlir::func::FuncOp function);

/// Which run each op of a function's body is in, as the body stands now.
class Checkpoints {
public:
  explicit Checkpoints(mlir::Block &forward);

  /// Whether `value` is made in a run, and forward has no use for it
  /// afterwards.
  bool hides(mlir::Value value) const;
  /// Whether a run that does not make `value` reads it.
  bool isInput(mlir::Value value) const;
  /// Whether a run makes `value`.
  bool makes(mlir::Value value) const {
    return starts.contains(value.getDefiningOp());
  }

private:
  mlir::Block &forward;
  /// The outermost `train.checkpoint` around each op that has one.
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> starts;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_AUTODIFF_CHECKPOINTS_H
