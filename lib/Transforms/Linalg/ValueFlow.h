// Where a floating value goes on as part of a running result.

#ifndef HALFULP_LIB_TRANSFORMS_LINALG_VALUEFLOW_H
#define HALFULP_LIB_TRANSFORMS_LINALG_VALUEFLOW_H

#include "mlir/IR/Operation.h"

namespace halfulp::train {

/// A step from one value to the next. A memref stands for its elements.
struct Flow {
  mlir::Value from;
  mlir::Value to;
  /// The operand that the step goes through.
  mlir::OpOperand *use;
  /// Whether `to` continues `from`: it is `from` moved, converted, chosen,
  /// scaled or added to. If not, the two only have to agree in element type.
  bool carries;

  mlir::Operation *getOp() const { return use->getOwner(); }
};

/// The flows of all ops below a root. A running result is a cycle among them.
class ValueFlow {
public:
  explicit ValueFlow(mlir::Operation *root);

  llvm::ArrayRef<Flow> from(mlir::Value value) const;
  llvm::ArrayRef<Flow> into(mlir::Value value) const;

  void add(const Flow &flow);

private:
  using Lists = llvm::DenseMap<mlir::Value, llvm::SmallVector<Flow, 2>>;
  Lists leaving, entering;
};

/// Whether `value` is a float, or a tensor, a vector or a memref of them.
bool holdsFloats(mlir::Value value);

/// Whether `op` adds or subtracts floats.
bool isAddition(mlir::Operation *op);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_LINALG_VALUEFLOW_H
