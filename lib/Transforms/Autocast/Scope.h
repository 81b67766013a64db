// What an autocast region asks of the ops in it (N5, N6).

#ifndef HALFULP_LIB_TRANSFORMS_AUTOCAST_SCOPE_H
#define HALFULP_LIB_TRANSFORMS_AUTOCAST_SCOPE_H

#include "halfulp/Dialect/Train/Precision.h"

namespace halfulp::train {

/// The default scope, with no `dtype`, asks for nothing.
struct Scope {
  /// Reports an edit that names no op or no class.
  static llvm::FailureOr<Scope> read(AutocastOp region);

  /// A backward op has the class of its forward op.
  AutocastClass classify(mlir::Operation *op) const;

  mlir::Type dtype;
  Policy policy = Policy::Cpu;
  bool recastsOutputs = false;
  RecipeAttr recipe;
  llvm::DenseMap<mlir::OperationName, AutocastClass> edits;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_AUTOCAST_SCOPE_H
