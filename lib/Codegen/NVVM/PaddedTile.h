// Shared memory that is written in one direction and read in the other.

#ifndef HALFULP_LIB_CODEGEN_NVVM_PADDEDTILE_H
#define HALFULP_LIB_CODEGEN_NVVM_PADDEDTILE_H

#include "Device.h"

namespace halfulp::nvvm {

/// Lines of 32 elements and a spare one, each in a word or two of its own. A
/// warp has no bank conflict along the lines or across them, whatever the width
/// of its threads' vectors, unless those have elements of eight bytes.
class PaddedTile {
public:
  static constexpr int64_t kSide = kWarpSize;

  /// How far each lane of a vector is from the one before.
  using Step = int64_t;
  static constexpr Step kAlong = 1, kBack = -1, kAcross = kSide + 1;

  PaddedTile(Device &device, mlir::Type element, int64_t lines);

  mlir::Value load(Integer line, Integer place, int64_t width = 1,
                   Step step = kAlong) const;
  void store(mlir::Value lanes, Integer line, Integer place,
             Step step = kAlong) const;

private:
  mlir::Value getAddress(Integer line, Integer place) const;

  Device &device;
  mlir::Type element;
  /// The elements of memory that each of the tile's takes.
  int64_t spacing;
  mlir::Value memory;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_PADDEDTILE_H
