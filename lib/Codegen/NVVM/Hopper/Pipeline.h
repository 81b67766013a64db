// A block's steps through the terms of its tiles, on Hopper.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_PIPELINE_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_PIPELINE_H

#include "../Contract/Assignment.h"
#include "../WarpTile.h"
#include "FactorMap.h"
#include "Plan.h"
#include "Ring.h"

namespace halfulp::nvvm::hopper {

/// One warp fills a ring of stages by TMA, and the warpgroups multiply them.
/// The ring runs on from tile to tile, so it is full when an epilogue ends.
class Pipeline {
public:
  /// A warp's sums: 16 rows of each 64 that its group has.
  using Sums = std::vector<WarpTile>;

  /// `segment` is absent if a tile's terms are one.
  Pipeline(Device &device, Contraction op, const Plan &plan,
           std::optional<int64_t> segment);

  /// For the warp that copies, in the block `rank` of its cluster.
  void fill(const contract::Assignment &work, Integer rank);
  /// For the warpgroups. `whenStarted` runs once the last product has started.
  Sums multiply(const contract::Assignment &work, Integer warp,
                llvm::function_ref<void()> whenStarted);
  /// Passes over what the other warpgroup multiplies.
  void skip(const contract::Assignment &work);

private:
  void loop(Integer first, Integer last, int64_t step, Sums &sums, Values &more,
            llvm::function_ref<void(Integer)> body);
  void startStep(Sums &sums, bool continues);
  void await(Sums &sums);
  Sums sumChain(Integer first, Integer last,
                llvm::function_ref<void()> whenStarted);
  Sums addUpChains(const contract::Assignment &work, Integer first,
                   Integer last);

  Device &device;
  KernelBuilder &builder;
  Contraction op;
  const Plan &plan;
  std::optional<int64_t> segment;
  FactorMap lhs, rhs;
  /// Where this warp's group starts in the tile.
  Integer groupRow;
  Sums zeros;

public:
  /// A loop over tiles must carry its cursor.
  Ring ring;
};

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_PIPELINE_H
