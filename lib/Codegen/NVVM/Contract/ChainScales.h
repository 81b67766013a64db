// The scales of a chained contraction, on their way to a warp's sums.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_CHAINSCALES_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_CHAINSCALES_H

#include "../WarpTile.h"
#include "Assignment.h"

namespace halfulp::nvvm::contract {

/// The scales of one chain. Each lane loads one in 32 of the warp's before the
/// chain is multiplied, so they wait in few registers. Shuffles hand them out.
class ChainScales {
public:
  /// Loads those of the chain that starts at `term`, for a warp that has
  /// `tile`.
  ChainScales(Device &device, mlir::ValueRange scales, const Assignment &work,
              const WarpTile &tile, Integer term);

  /// Makes each of `sums` its `fma(chain, a * b, sum)`.
  void promote(const WarpTile &chain, WarpTile &sums) const;
  /// The same, in less than half the instructions where all the columns turn
  /// out to have one scale, as a weight's square blocks give them.
  void promoteByBlock(const WarpTile &chain, WarpTile &sums) const;

private:
  mlir::Value fetch(const Values &scales, Integer own, int64_t offset) const;
  /// `rights` has the scale of each of a thread's columns.
  void promote(const WarpTile &chain, const Values &rights,
               WarpTile &sums) const;

  Device &device;
  /// This lane's part of the scales of the warp's rows, and of its columns.
  Values ofRows, ofColumns;
};

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_CHAINSCALES_H
