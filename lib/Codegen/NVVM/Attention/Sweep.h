// The main loop of an attention kernel.

#ifndef HALFULP_LIB_CODEGEN_NVVM_ATTENTION_SWEEP_H
#define HALFULP_LIB_CODEGEN_NVVM_ATTENTION_SWEEP_H

#include "Statistics.h"

namespace halfulp::nvvm::attention {

/// A warp's tile of scores.
struct Step {
  /// The first of the others.
  Integer first;
  Integer stage;
  /// Whether no score is hidden, biased, or beyond the others. Null if certain.
  mlir::Value isPlain;
};

/// Takes a block through the others, and multiplies. While it works on one
/// stage of them, later ones are copied.
///
/// A block that may skip goes from its first visible tile to its last, and
/// copies no hidden one between them. Each warp, or warpgroup, also passes over
/// its own hidden tiles.
class Sweep {
public:
  /// The tensors of the owned rows, or of the others. Forward owns no second
  /// one, nor does a kernel that gives only dV.
  struct Factors {
    mlir::Value scoring, weighing;
  };
  /// The scores are made of the `scoring` factors, and their gradients of the
  /// `weighing` ones.
  enum Side { kScoring, kWeighing };
  /// `sums += weights · others`, in the columns from `firstColumn` on.
  struct Update {
    WarpTile &sums;
    const WarpTile &weights;
    Side others;
    Integer firstColumn;
  };

  /// The one that the block's tiling asks for.
  static std::unique_ptr<Sweep> create(Block &block, Factors owned,
                                       Factors others);
  Sweep(const Sweep &) = delete;
  virtual ~Sweep() = default;

  const Statistics &addStatistics(mlir::Value lse, mlir::Value delta);

  /// `visit` updates each of `state` in place, and `finish` follows the last
  /// step.
  virtual void run(llvm::ArrayRef<Values *> state,
                   llvm::function_ref<void(const Step &)> visit,
                   llvm::function_ref<void()> finish) = 0;

  /// For `visit`: each owned factor times the transposed others.
  virtual std::vector<WarpTile> multiply() = 0;
  virtual void update(llvm::ArrayRef<Update> updates) = 0;
  /// For `finish`: computes and stores the outputs that follow `result`.
  virtual void store(const WarpTile &sums, mlir::Value result,
                     Integer firstColumn) = 0;

protected:
  explicit Sweep(Block &block)
      : block(block), device(block.device), builder(device.builder),
        tiling(block.tiling) {}

  struct Range {
    Integer begin, end;
  };
  int64_t getSlice(Side side) const {
    return side == kScoring ? tiling.depth : tiling.width;
  }
  virtual int64_t getStages() const = 0;
  Range findRange();
  /// Whether any warp has to visit the tile at `first`. Null if that is
  /// certain.
  mlir::Value isNeeded(Integer first);
  /// Whether this warp has to, and if the tile is plain.
  MaskSummary::Cell classify(Integer first);

  Block &block;
  Device &device;
  KernelBuilder &builder;
  const Tiling &tiling;
  std::optional<Statistics> statistics;

private:
  /// Whether a warp can pass over a step. To read slices, all must meet in it.
  bool passesOver() const { return block.maySkip && !tiling.hasSlices; }
  mlir::Value isShown(Integer other);
  Range findVisibleCells();
};

/// By `cp.async` and `mma.sync` or FMAs, and by TMA and `wgmma`.
std::unique_ptr<Sweep> createWarpSweep(Block &block, Sweep::Factors owned,
                                       Sweep::Factors others);
std::unique_ptr<Sweep> createGroupSweep(Block &block, Sweep::Factors owned,
                                        Sweep::Factors others);

} // namespace halfulp::nvvm::attention

#endif // HALFULP_LIB_CODEGEN_NVVM_ATTENTION_SWEEP_H
