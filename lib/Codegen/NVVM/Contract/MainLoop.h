// A block's steps through the terms of a contraction.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_MAINLOOP_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_MAINLOOP_H

#include "../TileLoader.h"
#include "../WarpTile.h"
#include "Assignment.h"
#include "DecodingLoader.h"

namespace halfulp::nvvm::contract {

/// The stages of shared memory are a ring. While the warps multiply one, the
/// others are being filled. A step has one barrier, which says both that the
/// next stage is full and that the last may be filled again.
class MainLoop {
public:
  /// Starts to load the first terms of `work`.
  MainLoop(Device &device, Contraction op, const Tiling &tiling,
           const Assignment &work);

  /// This warp's sums of all its terms, in segments of `segment` or else as
  /// one. No copy is in flight afterwards.
  WarpTile run(std::optional<int64_t> segment = std::nullopt);

private:
  /// A factor's stages, and the one of the two loaders that fills them.
  struct Side {
    SharedTile tile;
    std::optional<TileLoader> copier = std::nullopt;
    std::optional<DecodingLoader> decoder = std::nullopt;
  };
  /// The tensor cores' registers for one unit of terms.
  struct Fragments {
    WarpTile::Fragments lhs, rhs;
  };

  void copy(Integer stage, Integer term);
  void refill(Integer term, int64_t unit, int64_t units);
  void awaitStage();
  Integer getStage(unsigned which);
  void advance();
  Fragments loadFragments(int64_t unit);
  void stepOnTensorCores(WarpTile &chain, Integer term);
  void stepWithFmas(WarpTile &chain, Integer term);
  void loop(Integer first, Integer last, int64_t step, WarpTile &sums,
            llvm::function_ref<void(Integer)> body);
  WarpTile sumChain(Integer first, Integer last);
  WarpTile sumSegment(Integer first, Integer last);

  Device &device;
  KernelBuilder &builder;
  Contraction op;
  const Tiling &tiling;
  const Assignment &work;
  Side lhs, rhs;
  WarpTile zeros;

  /// As i32, the stage that the warps are at, and the one before it.
  Values stages;
  /// Those of the next unit, or none unless the tiling `loadsAhead`.
  Fragments ahead;
};

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_MAINLOOP_H
