// From a narrow factor to a wider tile in shared memory, through registers.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_DECODINGLOADER_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_DECODINGLOADER_H

#include "../Matrix.h"
#include "../SharedTile.h"
#include "halfulp/Codegen/Common/Factors.h"

namespace halfulp::nvvm::contract {

/// Has the block fill tiles with a factor that is evaluated, not copied. A
/// thread takes *runs* of 16 terms. It loads what a run needs one step before
/// it decodes that, so no warp waits for global memory.
class DecodingLoader {
public:
  /// The terms of `matrix` are its rows if `isRhs`, and the lines of `tile` run
  /// along them. Starts to load the tile at `firstLine` and `firstTerm`. In a
  /// tile that starts before `end`, terms from there on are zeros. Lines past
  /// the matrix's edge hold any value.
  DecodingLoader(Device &device, const SharedTile &tile, const Matrix &matrix,
                 bool isRhs, Integer firstLine, Integer firstTerm, Integer end);

  /// Stores the tile that was loaded last, which starts at `term`, in `stage`.
  /// Starts to load the next.
  void fill(Integer stage, Integer term);

  /// What this thread has loaded. A loop around `fill` must carry it.
  Values loaded;

private:
  /// A run's lanes, and the ops that were emitted for them and touch memory.
  struct Evaluation {
    mlir::Value lanes;
    llvm::SmallVector<mlir::Operation *> reads;
  };
  mlir::Value read(Integer line, Integer term) const;
  Evaluation evaluate(Integer line, Integer term) const;
  Values load(Integer term) const;
  void loadIfWanted(Integer term);
  void store(mlir::Value lanes, const SharedTile &place, Integer term) const;

  Device &device;
  KernelBuilder &builder;
  /// With its lines for rows.
  SharedTile tile;
  Matrix matrix;
  bool isRhs;
  Integer end;
  /// Whether each run is aligned, and lies on one side of `end`.
  bool hasWholeRuns;
  /// Whether no tile reaches from before `end` to beyond it.
  bool hasWholeTiles;
  std::optional<codegen::Fp4Factor> fp4;
  /// Where this thread's first run lies in the tile, and the lines to its next.
  Integer ownLine, ownTerm;
  int64_t lineStep;
  /// For each of its runs, the line in the matrix.
  Integers lines;
};

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_DECODINGLOADER_H
