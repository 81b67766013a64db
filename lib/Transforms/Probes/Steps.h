// What both kinds of probe need to know of a legal function's ops.

#ifndef HALFULP_LIB_TRANSFORMS_PROBES_STEPS_H
#define HALFULP_LIB_TRANSFORMS_PROBES_STEPS_H

#include "halfulp/Dialect/Train/Dialect.h"

namespace halfulp::train {

/// A result that may differ from the real number that its op stands for.
struct Step {
  mlir::OpResult result;
  /// Of its op, among those of the function.
  int64_t position;
  /// The step that rounds `result` as a part of the same op (N3), or null. The
  /// user wrote no cast there.
  const Step *rounding = nullptr;
  bool isOwnRounding = false;
  /// Whether nothing comes of its -inf but a position without weight.
  bool isMask = false;
  /// Whether the function gives it to its caller, and not just to backward.
  bool isReturned = false;
  /// The operands whose floating elements the op reads, scalars included.
  llvm::SmallVector<mlir::Value> sources;
  /// The ops that read the elements of `result`.
  llvm::SmallVector<mlir::Operation *> readers;

  mlir::Operation *getOp() const { return result.getOwner(); }
};

/// The steps of a function as it was before any probe was added.
class Steps {
public:
  explicit Steps(mlir::func::FuncOp function);
  Steps(const Steps &) = delete;

  /// In the order of their ops.
  llvm::ArrayRef<Step> getAll() const { return steps; }
  /// Null if `value` is no step.
  const Step *lookup(mlir::Value value) const { return byValue.lookup(value); }

private:
  std::vector<Step> steps;
  llvm::DenseMap<mlir::Value, Step *> byValue;
};

/// Whether both come from one op of the user's, or from its gradient rule. Two
/// calls of one op on one line cannot be told apart.
bool haveOneOrigin(mlir::Operation *first, mlir::Operation *second);

/// If all that `op` does is to convert one floating tensor, that tensor.
mlir::Value getConverted(mlir::Operation *op);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_PROBES_STEPS_H
