// The ways to run a contraction on Hopper, and what each is reckoned to cost.
// None of this decides a bit (N10).

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_PLAN_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_PLAN_H

#include "../Contract/Tiling.h"

namespace halfulp::nvvm::hopper {

using contract::Contraction;

/// A block stays on its multiprocessor, and takes tile after tile.
struct Plan : contract::Tiles {
  static constexpr int64_t kGroups = 2;

  bool operator==(const Plan &) const = default;

  /// What the blocks of a cluster compute together.
  Tiles getClusterTiles() const { return {rows * ranks, columns}; }
  int64_t getGroupRows() const { return takesTurns ? rows : rows / kGroups; }
  /// For the kernel's name, such as `128x256_pairs`.
  std::string getName() const;

  /// Whether each warpgroup has whole tiles, and runs the fused ops while the
  /// other multiplies. Else each has half of every tile.
  bool takesTurns;
  /// The blocks of a cluster. Their tiles lie below each other, and each copies
  /// a part of the right factor for all.
  int64_t ranks;
  /// Whether the segments are dealt to different blocks.
  bool isSplit;
  /// The terms of a step, and the steps that shared memory holds.
  int64_t terms = 0, stages = 0;
};

/// Reckons in cycles of an H100, from its published rates. No time has been
/// measured to fit it.
class CostModel {
public:
  /// `segment` is absent if the terms are known to be one.
  CostModel(const Site &site, Contraction op, std::optional<int64_t> segment);

  /// The plans to compile: the cheapest, or with dynamic sizes the cheapest at
  /// each of a few. If the site tunes, the next cheapest follow.
  llvm::SmallVector<Plan> choosePlans() const;
  /// On the host, the number of the cheapest of `plans` for the call's sizes.
  Integer findCheapest(llvm::ArrayRef<Plan> plans) const;
  /// On the host, `candidate`, or `substitute` if that plan's partials would
  /// take too much memory.
  Integer admit(llvm::ArrayRef<Plan> plans, Integer candidate,
                Integer substitute) const;
  /// On the host, the sizes on which those depend.
  const Integers &getSizes() const { return sizes; }

private:
  enum Size { kMatrices, kRows, kColumns, kTerms };

  llvm::SmallVector<Plan> listPlans() const;
  bool fits(const Plan &plan) const;
  void chooseSteps(Plan &plan) const;
  /// The cheapest first, if each dynamic size is `sample`.
  llvm::SmallVector<Plan> rank(llvm::ArrayRef<Plan> plans,
                               int64_t sample) const;
  static Integer countTiles(const Plan &plan, const Integers &given);
  Integer estimate(const Plan &plan, const Integers &given,
                   Integer multiprocessors) const;

  const Site &site;
  mutable Contraction op;
  std::optional<int64_t> segment;
  int64_t elementBytes;
  /// The instructions that finish one element.
  int64_t epilogueOps;
  Integers sizes;
};

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_PLAN_H
