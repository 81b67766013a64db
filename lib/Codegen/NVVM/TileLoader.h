// Asynchronous copies from a factor to shared memory.

#ifndef HALFULP_LIB_CODEGEN_NVVM_TILELOADER_H
#define HALFULP_LIB_CODEGEN_NVVM_TILELOADER_H

#include "ChunkOffsets.h"
#include "Matrix.h"
#include "SharedTile.h"

namespace halfulp::nvvm {

/// Has the block copy tiles of a matrix with `cp.async`, a chunk a thread at a
/// time. The matrix is a factor as `--train-align-factors` leaves it.
///
/// Make it outside the loops: it works out this thread's addresses once.
class TileLoader {
public:
  /// `tile` is `SharedTile::forOperand` of the matrix's tensor. If that has
  /// digits and is not `isVast`, it must pass `ChunkOffsets::fitWords`.
  TileLoader(Device &device, const SharedTile &tile, const Matrix &matrix,
             bool isVast = false);

  /// Starts to fill `stage` with the part of the matrix at `firstRow` and
  /// `firstColumn`, and with zeros beyond its edges. Along the lines it starts
  /// at a whole chunk. That corner must be within the matrix, unless `isWanted`
  /// is false: then all is zeros.
  void copy(Integer stage, Integer firstRow, Integer firstColumn,
            mlir::Value isWanted = {}) const;

private:
  /// A direction in the tile: across its lines, or along them.
  struct Axis {
    /// Of the matrix, and of the tile.
    Integer size;
    int64_t extent = 0;
    /// Where this thread's first chunk lies, and how far apart its others do.
    Integer own;
    int64_t step = 0;
    /// Where the matrix has digits, and is not vast.
    std::optional<ChunkOffsets> offsets = std::nullopt;
  };
  mlir::Value getAddress(Integer line, Integer place) const;
  mlir::Value locateByDigits(Integer firstLine, int64_t line,
                             Integer firstAlong, int64_t offset) const;
  mlir::Value countLeft(const Axis &axis, Integer first) const;
  mlir::Value countBytes(mlir::Value left, int64_t offset) const;

  Device &device;
  KernelBuilder &builder;
  Matrix matrix;
  /// With its lines for rows.
  SharedTile tile;
  bool isTransposed, hasDigits;
  Axis across, along;
  /// The matrix's corner. Without digits, this thread's first chunk from there.
  mlir::Value source;
  /// Without digits, the bytes from a line of the matrix to the next.
  Integer pitch;
};

/// Closes a *group*: the copies that this thread has started since the last.
void commitCopies(Device &device);

/// Waits for all but the last `groups` of this thread. Other threads see the
/// chunks after the next `Device::synchronize`.
void awaitCopies(Device &device, int64_t groups);

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_TILELOADER_H
