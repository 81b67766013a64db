// Decides which ops of a function share a kernel.

#ifndef HALFULP_LIB_CODEGEN_COMMON_FUSIONPLAN_H
#define HALFULP_LIB_CODEGEN_COMMON_FUSIONPLAN_H

#include "Reads.h"
#include "llvm/ADT/MapVector.h"

#include <deque>

namespace halfulp::codegen {

/// First chooses the *roots*: the ops whose results may take memory. Every
/// other op is evaluated by each root that reads it. Then puts roots into
/// groups, each of which becomes a `Kernel`.
class FusionPlan {
public:
  struct Group {
    llvm::SmallVector<mlir::Operation *> roots;
    mlir::Operation *anchor = nullptr;
    unsigned rowReductions = 0, columnReductions = 0;

    /// A plain group has one space, and can take any place in another group.
    bool isPlain() const { return !anchor && !rowReductions; }
  };

  /// Each tensor that `body` returns is an op's result, up to reshapes.
  FusionPlan(mlir::Block &body, bool fuse);

  /// Moves each reduction across rows into a row kernel that has its terms at
  /// hand, if there is one.
  void absorbColumnReductions();

  /// Each group after those that it reads.
  llvm::SmallVector<const Group *> getSchedule() const;
  /// The group of the op that defines `tensor`, or null if that is no root.
  const Group *getGroup(mlir::Value tensor) const;
  /// Whether a root's result is needed outside its group.
  bool escapes(mlir::Value result) const;
  /// The `Kernel::Output::space` of a root's result.
  unsigned getSpace(mlir::Value result) const;

private:
  struct Root {
    Group *group = nullptr;
    /// The space that its loop runs over.
    unsigned space = 0;
    /// The results of other roots that it reads.
    llvm::SmallVector<mlir::Value> inputs;
    /// How many ops it evaluates.
    unsigned weight = 0;
  };
  using Readers = llvm::SmallMapVector<mlir::Operation *, Read, 2>;

  void chooseRoots(mlir::Block &body, bool fuse);
  void collectReaders(mlir::Value tensor);
  bool deservesMemory(mlir::Operation *op) const;
  bool isOnlyReduced(mlir::Value tensor) const;

  void join(mlir::Operation *root);
  void joinScales(mlir::Operation *root);
  bool areSiblings(mlir::Operation *first, mlir::Operation *second) const;
  bool wouldDelay(mlir::Operation *sibling, mlir::Operation *total) const;
  bool merge(Group &first, Group &second);
  bool fits(const Group &producer, const Group &consumer) const;
  bool absorb(Group &host, Group &guest,
              const llvm::MapVector<mlir::Value, Read> &termReads);
  bool reachesIndirectly(const Group &from, const Group &to) const;
  void
  forEachReader(const Group &group,
                llvm::function_ref<void(mlir::Value, mlir::Operation *, Read)>
                    visit) const;

  llvm::DenseSet<mlir::Value> returned;
  /// The roots that evaluate each tensor, or load it.
  llvm::DenseMap<mlir::Value, Readers> readers;
  llvm::DenseMap<mlir::Operation *, Root> roots;
  std::deque<Group> groups;
};

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_FUSIONPLAN_H
