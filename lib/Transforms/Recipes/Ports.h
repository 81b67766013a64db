// What a recipe exchanges with the caller: scales, amaxes and a seed.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_PORTS_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_PORTS_H

#include "halfulp/Dialect/Train/Precision.h"
#include "llvm/ADT/MapVector.h"

namespace halfulp::train {

/// Adds named arguments and results to a function, or to the one that its
/// `train.backward` becomes.
class Ports {
public:
  /// `block` is the body of the one or the other.
  explicit Ports(mlir::Block &block) : block(block) {}

  /// The argument of that name, which is added if it is new.
  mlir::Value getArgument(mlir::StringAttr name, mlir::Type type,
                          mlir::Location location);
  /// Returns `amax`, or its maximum with what has that name already.
  void returnAmax(mlir::StringAttr name, mlir::Value amax);

  /// Brings the signature into line.
  llvm::LogicalResult finish();

private:
  mlir::Value findWritten(mlir::StringAttr name);

  mlir::Block &block;
  bool hasClash = false;
  llvm::MapVector<mlir::Attribute, mlir::Value> arguments, results;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_PORTS_H
