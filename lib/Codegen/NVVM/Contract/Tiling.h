// How a contraction is cut into tiles. None of this decides a bit (N10).

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_TILING_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_TILING_H

#include "../Device.h"

namespace halfulp::nvvm::contract {

struct Tiling {
  /// At most 64×64, 128×128, and that with a side doubled. The larger the
  /// tiles, the less they load and the fewer blocks they give.
  enum class Size { Small, Large, Wide };
  /// A block that adds several segments holds two sets of sums.
  enum class Segments { One, Several };

  Tiling(const Site &site, ordered::ContractOp op, Size size,
         Segments segments);

  bool operator==(const Tiling &) const = default;

  int64_t getThreads() const { return warpsDown * warpsAcross * kWarpSize; }
  /// The batch's sizes, and then the tiles down and across.
  Integers getGrid(const KernelScope &scope, ordered::ContractOp op) const;

  /// Of a block's tile of the result.
  int64_t rows, columns;
  int64_t warpsDown = 1, warpsAcross = 1;
  /// The terms of a step, and the steps that shared memory holds.
  int64_t terms = 0, stages = 0;
  bool usesTensorCores;
  /// Whether a factor with digits may need offsets of 64 bits.
  bool isVast = false;

  /// Each step's terms divide this.
  static constexpr int64_t kMaxTerms = 64;

private:
  void chooseWarps(int64_t maxSums);
  void chooseSteps(int64_t sharedBytes, int64_t bytesPerTerm, int64_t allTerms);
};

/// The multiprocessors of the best-known GPU of `chip`.
int64_t getUsualMultiprocessors(Chip chip);

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_TILING_H
