// Carries changes of element type downstream.

#ifndef HALFULP_LIB_TRANSFORMS_RETYPER_H
#define HALFULP_LIB_TRANSFORMS_RETYPER_H

#include "Report/Origin.h"
#include "halfulp/Dialect/Train/Dialect.h"

namespace halfulp::train {

/// Keeps a function valid while its tensors change floating type. A pass makes
/// its changes in program order, and calls `update` on each op on the way.
class Retyper {
public:
  explicit Retyper(mlir::func::FuncOp function);

  void setElementType(mlir::Value value, mlir::Type element);
  /// Converts `operand` for its op alone, with a `train.autocast_operand`.
  void convertOperand(mlir::OpOperand &operand, mlir::Type element,
                      Reason reason = Reason::OperandType);
  /// Gives the users of `value` a `train.cast` of it instead (N6).
  void convertResult(mlir::OpResult value, mlir::Type element);

  /// Brings `op` into line with those of its operands that have changed.
  void update(mlir::Operation *op);
  /// Brings the function's signature into line with what it returns.
  llvm::LogicalResult finish();

private:
  /// The element type that `value` was written with, if it now has another.
  mlir::Type getOldType(mlir::Value value) const;

  mlir::func::FuncOp function;
  llvm::DenseMap<mlir::Value, mlir::Type> written;
  /// The ops written with a result type that their operands do not promote to.
  llvm::DenseSet<mlir::Operation *> explicitlyTyped;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RETYPER_H
