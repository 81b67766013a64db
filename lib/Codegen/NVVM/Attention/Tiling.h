// How one launch of attention cuts its scores among blocks and warps.

#ifndef HALFULP_LIB_CODEGEN_NVVM_ATTENTION_TILING_H
#define HALFULP_LIB_CODEGEN_NVVM_ATTENTION_TILING_H

#include "../Device.h"
#include "Problem.h"

namespace halfulp::nvvm::attention {

/// A block *owns* some queries or some keys of one head, deals them to its
/// warps, and steps through the *others*. A warp's tile of scores has the owned
/// ones for rows, and stays in registers.
///
/// A large or dynamic head size is cut into *slices*, so that any size takes
/// the same registers and shared memory. Each slice of a result has blocks of
/// its own, which recompute the scores.
struct Tiling {
  enum Kind { Output, QueryGradient, KeyAndValueGradients };

  Tiling(const Site &site, const Problem &problem, Kind kind);

  int64_t getOwnedRows() const { return warps * warpRows; }
  int64_t getThreads() const;
  /// The warps that multiply together, and so skip a tile together.
  int64_t getTeamWarps() const;
  /// A query's and a key's part of what has an owned and another part, and the
  /// reverse.
  template <typename T>
  std::pair<T, T> orient(T owned, T other) const {
    return ownsQueries ? std::pair(owned, other) : std::pair(other, owned);
  }

  bool ownsQueries;
  /// The columns in a slice of the queries and keys, and of the values.
  int64_t depth, width;
  bool hasSlices;
  /// Whether it takes Hopper's TMA and `wgmma`.
  bool usesGroups;
  /// `warps` leaves out those that only copy.
  int64_t warps, warpRows, stepRows;
  /// Whether the owned factors stay in registers.
  bool holdsOwned;
};

} // namespace halfulp::nvvm::attention

#endif // HALFULP_LIB_CODEGEN_NVVM_ATTENTION_TILING_H
