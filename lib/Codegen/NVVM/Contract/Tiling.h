// How a contraction is cut into tiles. None of this decides a bit (N10).

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_TILING_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_TILING_H

#include "../Device.h"

namespace halfulp::nvvm::contract {

using Contraction = ordered::ContractionOpInterface;

/// The sides of a tile of the result.
struct Tiles {
  /// The batch's sizes, and then the tiles down and across. With groups of rows
  /// it is a bound, and some of the tiles down are spare.
  Integers getGrid(KernelScope &scope, Contraction op) const;
  bool operator==(const Tiles &) const = default;

  int64_t rows, columns;
};

/// For `mma.sync` or FMAs. A block has one tile.
struct Tiling : Tiles {
  /// At most 64×64, 128×128, and that with a side doubled. The larger the
  /// tiles, the less they load and the fewer blocks they give.
  enum class Size { Small, Large, Wide };
  /// A block that adds several segments holds another set of sums, as does one
  /// that adds chains.
  enum class Segments { One, Several };
  /// How a factor reaches shared memory.
  struct Factor {
    /// The type that it has there.
    mlir::Type element;
    /// Whether it passes through registers, instead of being copied as it is.
    bool isDecoded = false;

    bool operator==(const Factor &) const = default;
  };

  Tiling(const Site &site, Contraction op, Size size, Segments segments);

  bool operator==(const Tiling &) const = default;

  int64_t getThreads() const { return warpsDown * warpsAcross * kWarpSize; }
  bool decodes() const { return lhs.isDecoded || rhs.isDecoded; }
  bool hasCopies() const { return !lhs.isDecoded || !rhs.isDecoded; }

  Factor lhs, rhs;
  int64_t warpsDown = 1, warpsAcross = 1;
  /// The terms of a step, and the steps that shared memory holds.
  int64_t terms = 0, stages = 0;
  bool usesTensorCores;
  /// Whether a warp loads its next fragments while it multiplies the last.
  bool loadsAhead;
  /// Whether a factor with digits may need offsets of 64 bits.
  bool isVast = false;

  /// A segment must be a multiple of this, so that it is made of whole steps.
  static constexpr int64_t kSegmentUnit = 64;

private:
  void chooseWarps(int64_t maxSums);
  void chooseSteps(int64_t sharedBytes, int64_t allTerms, int64_t segment,
                   bool mayBeLong);
};

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_TILING_H
