// Copies from a factor to shared memory, by TMA.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_FACTORMAP_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_FACTORMAP_H

#include "../Matrix.h"
#include "../SharedTile.h"

namespace halfulp::nvvm::hopper {

/// TMA and `wgmma` swizzle by address, in a pattern that repeats after this.
inline constexpr int64_t kSwizzlePeriod = 1024;

/// The stages of a tile of a factor, and the tensor map that fills them. The
/// factor is as `--train-align-factors` leaves it, and has no digits.
///
/// The map's first two dimensions are a matrix, so zeros lie beyond its edges.
/// For a batch, a third counts chunks of 16 bytes from the start of the buffer.
/// So any view of the batch will do, as grouped-query attention makes one.
class FactorMap {
public:
  /// Which of a matrix's sides ends where a running kernel says, if any.
  enum class Ragged { None, Rows, Columns };

  /// Whether the host knows where `factor` is on the device.
  static bool canMap(mlir::Value factor);

  /// With several `ranks`, the blocks of the cluster need the same tiles, and
  /// each copies a part for all.
  FactorMap(Device &device, mlir::Value factor, int64_t rows, int64_t columns,
            int64_t stages, Ragged ragged = Ragged::None, int64_t ranks = 1);

  /// Where a matrix is in the map.
  struct Origin {
    /// What is added to a row and to a column.
    Integer row, column;
    Integers outer;
  };
  Origin locate(const Matrix &matrix) const;

  /// Has this thread of the block `rank` start to fill `stage` with the part at
  /// `row` and `column`. Along the lines that starts at a whole chunk.
  void copy(Integer stage, const Origin &origin, Integer row, Integer column,
            mlir::Value barrier, Integer rank = 0) const;

  const SharedTile tile;

private:
  bool isRaggedAlongLines() const {
    return (ragged == Ragged::Rows) == tile.isColumnMajor();
  }
  /// The elements from one end that the map can name to the next.
  int64_t getEndStep() const {
    return isRaggedAlongLines() ? tile.getChunkLength() : 1;
  }

  Device &device;
  mlir::Value factor;
  Ragged ragged;
  int64_t ranks;
  mlir::Value map;
};

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_FACTORMAP_H
