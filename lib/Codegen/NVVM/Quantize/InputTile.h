// A tile of the input in shared memory, from which both copies take their runs.

#ifndef HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_INPUTTILE_H
#define HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_INPUTTILE_H

#include "Tiling.h"

namespace halfulp::nvvm::quantize {

/// Its *lines* run as the input's memory does. They are padded so that a warp
/// has no bank conflict when it stores along them, or loads a strip in either
/// direction.
class InputTile {
public:
  InputTile(Device &device, const Tiling &tiling);

  struct Step {
    int64_t lines, places;
  };
  /// Stores each of `vectors` at its step from `place` in `line`, with which a
  /// step has no bit in common.
  void store(mlir::ValueRange vectors, Integer line, Integer place,
             llvm::ArrayRef<Step> steps) const;

  /// This thread's runs in the strip from `first` on, of a copy whose terms run
  /// along `axis`. A run is f32 terms, or pairs of 16-bit ones.
  llvm::SmallVector<Values, 2> loadStrip(Axis axis, Integer first) const;

private:
  /// Offsets add up where lines, or places, have no bit in common. So a thread
  /// works out one address, and the rest are constants beside it.
  mlir::Value advance(mlir::Value address, Integer line, Integer place) const;
  Values loadAlong(mlir::Value address) const;
  Values loadAcross(mlir::Value address) const;
  Values loadPairsAcross(mlir::Value address) const;

  Device &device;
  const Tiling &tiling;
  bool hasPairs;
  /// The elements in 16 bytes, and from one line to the next.
  int64_t chunk, pitch;
  mlir::Value memory;
};

/// The f32 terms of a run.
Values widen(Device &device, mlir::ValueRange run);

} // namespace halfulp::nvvm::quantize

#endif // HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_INPUTTILE_H
