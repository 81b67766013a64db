// From a warpgroup's sums to the kernel's outputs.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_STAGING_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_STAGING_H

#include "../Epilogue.h"

namespace halfulp::nvvm::hopper {

/// Each computing warp has a little shared memory of its own, apart from the
/// factors' stages. So the next tile's factors arrive meanwhile. The warp takes
/// its sums through it in *parts* of 16 rows and up to 64 columns.
class Staging {
public:
  static constexpr int64_t kPartColumns = 64;
  static constexpr int64_t kWarpBytes =
      kTileUnit * kPartColumns * sizeof(float);

  /// Whether the kernel has one output, of 16 bits, that is cheap to compute
  /// from `result` and that TMA can store.
  static bool canStoreByTma(const KernelScope &scope, mlir::Value result);

  /// For tiles of `columns`. With `stored`, which `canStoreByTma`, the output
  /// is computed in the sums' layout, and goes out by `stmatrix` and TMA. Else
  /// an `Epilogue` computes all outputs along their rows.
  Staging(Device &device, int64_t warps, int64_t columns,
          mlir::Value stored = {});

  /// The block's tile starts at `row` and `column` of `result`, and each of
  /// `sums` lies 64 rows below the last.
  void finish(llvm::ArrayRef<WarpTile> sums, const Matrix &result, Integer row,
              Integer column, Epilogue::Complete complete = {}) const;
  /// Each warp must call this before it exits.
  void awaitStores() const;

private:
  void finishByTma(llvm::ArrayRef<WarpTile> sums, const Matrix &result,
                   Integer row, Integer column) const;
  WarpTile compute(const WarpTile &sums, int64_t first, const Matrix &result,
                   Integer row, Integer column) const;
  void store(const WarpTile &part, int64_t buffer,
             llvm::ArrayRef<Integer> coordinates) const;

  Device &device;
  Integer warp;
  /// For an `Epilogue`.
  mlir::Value memory;
  /// For TMA: two parts of the output for each warp, and the map.
  std::optional<SharedTile> buffers;
  mlir::Value map;
};

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_STAGING_H
