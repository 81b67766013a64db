// Decides which ops of a function share a kernel.

#ifndef HALFULP_LIB_CODEGEN_COMMON_FUSIONPLAN_H
#define HALFULP_LIB_CODEGEN_COMMON_FUSIONPLAN_H

#include "Roots.h"
#include "llvm/ADT/MapVector.h"

#include <deque>

namespace halfulp::codegen {

/// Puts the `Roots` of a function into groups, each of which becomes a
/// `Kernel`.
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
  /// Where a root has been put.
  struct Member {
    Group *group = nullptr;
    /// The space that its loop runs over.
    unsigned space = 0;
  };

  /// Null unless `op` is a root that has been put into a group by now.
  Group *groupOf(mlir::Operation *op) const { return members.lookup(op).group; }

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

  Roots roots;
  llvm::DenseMap<mlir::Operation *, Member> members;
  std::deque<Group> groups;
};

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_FUSIONPLAN_H
