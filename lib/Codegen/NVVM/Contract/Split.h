// A contraction whose segments are dealt to different blocks.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_SPLIT_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_SPLIT_H

#include "../WarpTile.h"
#include "Assignment.h"

namespace halfulp::nvvm::contract {

/// One launch stores the sums of each segment of each tile as *partials*. A
/// second adds them in ascending order (N10), and runs the fused ops.
///
/// The segments go in *rounds* of a few tiles for each multiprocessor. That
/// bounds the partials whatever the terms, and to about what L2 holds.
class Split {
public:
  /// Two waves, of two blocks each.
  static constexpr int64_t kTilesPerMultiprocessor = 4;

  struct Round {
    /// On the host: the round's segments, and then the grid of tiles. So a
    /// segment's tiles run together, and share their factors.
    Integers getGrid() const;
    /// The work at a point of that grid.
    Assignment assign(Device &device, llvm::ArrayRef<Integer> point) const;
    /// Stores a warp's part of the sums of that work.
    void store(Device &device, llvm::ArrayRef<Integer> point,
               const Assignment &work, const WarpTile &sums) const;

    const Split &split;
    /// These are the host's.
    Integer first, segments;
    /// A matrix for each segment, and one for the sum of the earlier rounds.
    mlir::Value partials, totals;
  };

  Split(const Site &site, ordered::ContractOp op, Tiles tiles);

  /// `emitPartials` makes the first launch of a round.
  Launched emit(llvm::function_ref<Launched(const Round &)> emitPartials) const;

private:
  Integer countSegments(const KernelScope &scope) const;
  Integers getPaddedSizes(KernelScope &scope) const;
  Launched emitSum(const Round &round) const;

  const Site &site;
  mutable ordered::ContractOp op;
  mlir::Type sum;
  int64_t segment;
  Tiles tiles;
};

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_SPLIT_H
