// A nest of loops that is being replaced by linalg ops in front of it.

#ifndef HALFULP_LIB_CONVERSION_LOOPSTOLINALG_NEST_H
#define HALFULP_LIB_CONVERSION_LOOPSTOLINALG_NEST_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace halfulp::conversion {

class PointBuilder;

class Nest {
public:
  /// `root` is in a function's body, and is a loop or holds one.
  explicit Nest(mlir::Operation *root) : root(root) {}

  mlir::Operation *getRoot() const { return root; }
  bool defines(mlir::Value value) const;

  /// The tensor that holds `result`, of a loop or a linalg op. It has a leading
  /// dimension for each loop around that in the nest.
  mlir::Value raise(mlir::OpResult result);

  /// The builder of the root's result, while inner results are raised for it.
  PointBuilder *getOutermost() const { return outermost; }

  /// `value` computed in front of the nest, or null if it varies within.
  mlir::OpFoldResult hoist(mlir::OpFoldResult value);
  /// How often `loop` runs, in front of the nest.
  mlir::OpFoldResult getTripCount(mlir::scf::ForOp loop);
  /// A size of `tensor`, which may vary within the nest.
  mlir::OpFoldResult getSize(mlir::Value tensor, int64_t dimension);

  /// Reports the first reason that the nest cannot be raised. Building goes on
  /// with stand-ins, so that no caller has to check.
  void refuse(mlir::Location location, const llvm::Twine &reason);
  bool isRefused() const { return refused; }

private:
  mlir::Operation *root;
  llvm::DenseMap<mlir::Value, mlir::Value> raised, hoisted;
  llvm::DenseMap<mlir::Operation *, mlir::OpFoldResult> tripCounts;
  PointBuilder *outermost = nullptr;
  bool refused = false;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_LOOPSTOLINALG_NEST_H
