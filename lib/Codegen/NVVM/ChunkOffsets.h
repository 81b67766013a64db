// Offsets along a dimension that has digits, in 32 bits and with no division.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CHUNKOFFSETS_H
#define HALFULP_LIB_CODEGEN_NVVM_CHUNKOFFSETS_H

#include "Device.h"

namespace halfulp::nvvm {

/// How far each row, or each column, of a factor with digits lies from the
/// first. It counts chunks of 16 bytes, so 32 bits reach 64 GiB.
///
/// The offset grows evenly, but for a *jump* whenever a digit carries:
///
///     position * stride + Σ position / period * jump
///
/// The host works out the constants, and each term costs a thread three
/// instructions. No state passes from one step of a loop to the next.
class ChunkOffsets {
public:
  /// On the host, whether 32 bits suffice for each of `factors` that has
  /// digits.
  static mlir::Value fitWords(KernelScope &host, mlir::ValueRange factors);

  ChunkOffsets(Device &device, mlir::Value factor, unsigned dimension);

  /// The i32 offset at `first + own + constant`, which along the factor's lines
  /// starts a chunk.
  mlir::Value at(KernelBuilder &builder, Integer first, Integer own,
                 int64_t constant) const;

private:
  struct Carry {
    /// The quotient by the period is `(2 * position * multiplier >> 32) >>
    /// shift`.
    Integer multiplier, shift;
    Integer jump;
  };
  static mlir::Value divide(KernelBuilder &builder, mlir::Value position,
                            const Carry &carry);

  /// The positions in a chunk, and the chunks from one to the next.
  int64_t length = 1;
  Integer stride = 1;
  llvm::SmallVector<Carry, 3> carries;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_CHUNKOFFSETS_H
