// The `lse` and `delta` that go with each score of attention's backward.

#ifndef HALFULP_LIB_CODEGEN_NVVM_ATTENTION_STATISTICS_H
#define HALFULP_LIB_CODEGEN_NVVM_ATTENTION_STATISTICS_H

#include "Block.h"

namespace halfulp::nvvm::attention {

/// Those of owned queries stay in registers. Those of others go through stages
/// of shared memory: a thread loads a query's a step ahead, and stores them at
/// the end of the step, so that it does not wait for them. On Hopper the warp
/// that copies does that.
class Statistics {
public:
  Statistics(Block &block, mlir::Value lse, mlir::Value delta, int64_t stages);

  /// Must come before the first `get`.
  void loadOwned();
  /// Starts to load a step's, from `first` on, as far as they are below `end`.
  void prefetch(Integer first, Integer end);
  /// Stores those. The block must wait before it reads them.
  void deliver(Integer stage);

  struct Pair {
    mlir::Value lse, delta;
  };
  /// For a thread's own `row` and `column` of a tile of scores.
  Pair get(Integer stage, int64_t row, int64_t column) const;

private:
  mlir::Value read(Integer query, mlir::Value isInside) const;

  Block &block;
  Device &device;
  mlir::Value lse, delta;
  /// This thread among those that load the others', and how many they are.
  Integer loader;
  int64_t loaders;
  /// A vector of both for each own row, or for each prefetched query.
  Values loaded;
  /// Null for owned queries.
  mlir::Value memory;
};

} // namespace halfulp::nvvm::attention

#endif // HALFULP_LIB_CODEGEN_NVVM_ATTENTION_STATISTICS_H
