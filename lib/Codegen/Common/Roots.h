// Decides which tensors of a function may take memory.

#ifndef HALFULP_LIB_CODEGEN_COMMON_ROOTS_H
#define HALFULP_LIB_CODEGEN_COMMON_ROOTS_H

#include "Reads.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace halfulp::codegen {

bool isOrdered(mlir::Operation *op);

/// Whether `anchor` writes its results itself. It then shares its kernel with
/// no other root, and each of its results takes memory.
bool writesItself(mlir::Operation *anchor);

/// The *roots* are the ops whose results may take memory. Every other op is
/// evaluated by each root that reads it.
class Roots {
public:
  using Readers = llvm::SmallMapVector<mlir::Operation *, Read, 2>;

  /// Each tensor that `body` returns is an op's result, up to reshapes.
  Roots(mlir::Block &body, bool fuse);

  bool contains(mlir::Operation *op) const { return roots.contains(op); }
  /// The results of other roots that `root` reads, the latest root's first.
  llvm::ArrayRef<mlir::Value> getInputs(mlir::Operation *root) const {
    return roots.at(root).inputs;
  }
  /// The roots that evaluate an op's result, or load it.
  const Readers &getReaders(mlir::Value result) const {
    return readers.at(result);
  }
  /// A result that is there only for its checks counts as returned.
  bool isReturned(mlir::Value result) const {
    return returned.contains(result);
  }

private:
  struct Root {
    llvm::SmallVector<mlir::Value> inputs;
    /// How many ops it evaluates.
    unsigned weight = 0;
  };

  void choose(mlir::Block &body, bool fuse);
  void collectReaders(mlir::Value tensor);
  bool deservesMemory(mlir::Operation *op) const;
  bool isOnlyReduced(mlir::Value tensor) const;

  llvm::DenseSet<mlir::Value> returned;
  llvm::DenseMap<mlir::Value, Readers> readers;
  llvm::DenseMap<mlir::Operation *, Root> roots;
};

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_ROOTS_H
