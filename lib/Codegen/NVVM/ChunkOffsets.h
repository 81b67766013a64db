// Offsets along a dimension that has digits, in 32 bits and with no division.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CHUNKOFFSETS_H
#define HALFULP_LIB_CODEGEN_NVVM_CHUNKOFFSETS_H

#include "Device.h"

namespace halfulp::nvvm {

/// How far each row, or each column, of a factor with digits lies from the
/// first. It counts chunks of 16 bytes, so 32 bits reach 64 GiB.
///
/// An offset is `Σ position / period * jump`. The first term makes it grow
/// evenly, and each other adds a *jump* whenever a digit carries.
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
  mlir::Value at(ThreadCode &code, Integer first, Integer own,
                 int64_t constant) const;

private:
  /// `position / period * jump`. The quotient is
  /// `(2 * position * multiplier >> 32) >> shift`.
  struct Term {
    Integer multiplier, shift, jump;
  };
  llvm::SmallVector<Term, 4> terms;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_CHUNKOFFSETS_H
