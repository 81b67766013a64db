// Evaluates shape rules into IR.

#ifndef HALFULP_INTERFACES_SHAPERESOLVER_H
#define HALFULP_INTERFACES_SHAPERESOLVER_H

#include "halfulp/Interfaces/ShapeRule.h"
#include "mlir/IR/Builders.h"

#include <map>

namespace mlir::tensor {
class DimOp;
} // namespace mlir::tensor

namespace halfulp {

/// The type of a tensor of `shape`.
mlir::RankedTensorType getTensorType(llvm::ArrayRef<Extent> shape,
                                     mlir::Type element);

/// Gives the sizes of a block's tensors in terms of its arguments' sizes, so
/// that no tensor has to exist for its size to be known. Sizes that an op
/// requires to be equal are one value from that op on.
class ShapeResolver final : public ShapeContext {
public:
  /// Whether what a rule requires becomes a `cf.assert`.
  enum class Checks { Emit, Omit };

  ShapeResolver(mlir::MLIRContext *context, Checks checks)
      : builder(context), checks(checks) {}

  /// Evaluates the rule of `op` in front of it, and remembers its results'
  /// shapes. Call it on the ops of one block, in order.
  llvm::LogicalResult resolve(mlir::Operation *op);
  /// Says that `value` has `shape`.
  void record(mlir::Value value, Shape shape);
  /// Gives the users of `dim` the size in terms of the block's arguments, if
  /// that is known, so that its tensor need not exist.
  void bypass(mlir::tensor::DimOp dim);

  Shape shapeOf(mlir::Value value) override;
  Extent extentOf(mlir::Value index) override;

  /// `extent` as an `index` value, made by `at` if it is a constant.
  static mlir::Value materialize(mlir::OpBuilder &at, mlir::Location location,
                                 Extent extent);
  /// The same for each extent of `shape` whose dimension is dynamic in `type`.
  static llvm::SmallVector<mlir::Value>
  materializeDynamic(mlir::OpBuilder &at, mlir::Location location,
                     mlir::RankedTensorType type, llvm::ArrayRef<Extent> shape);

private:
  Extent compute(Arithmetic kind, Extent lhs, Extent rhs) override;
  void check(Relation relation, Extent lhs, Extent rhs,
             const llvm::Twine &message) override;

  Extent getRepresentative(Extent extent) const;
  mlir::Value getValue(Extent extent);

  mlir::OpBuilder builder;
  Checks checks;
  llvm::DenseMap<mlir::Value, Shape> shapes;
  /// For a size that a rule required to equal another, that other.
  llvm::DenseMap<mlir::Value, Extent> equals;
  /// A `DenseMap` would reserve some of the keys.
  std::map<int64_t, mlir::Value> constants;
  llvm::DenseMap<std::tuple<Arithmetic, mlir::Value, mlir::Value>, mlir::Value>
      computed;
  /// The pairs whose order has been asserted.
  llvm::DenseSet<std::pair<mlir::Value, mlir::Value>> ordered;
};

} // namespace halfulp

#endif // HALFULP_INTERFACES_SHAPERESOLVER_H
