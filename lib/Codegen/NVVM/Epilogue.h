// From a warp's sums to the kernel's outputs.

#ifndef HALFULP_LIB_CODEGEN_NVVM_EPILOGUE_H
#define HALFULP_LIB_CODEGEN_NVVM_EPILOGUE_H

#include "SharedTile.h"

namespace halfulp::nvvm {

/// Wider vectors of bytes would only take more registers.
inline constexpr int64_t kMaxOutputWidth = 8;

/// The lanes of the vectors in which to compute the outputs that follow
/// `result`: as many as make the widest of them 16 bytes, and divide a row.
int64_t chooseOutputWidth(const KernelScope &scope, mlir::Value result);

/// Takes a `WarpTile` through shared memory, and reads it back along its rows.
/// So accesses are coalesced whatever the rows' alignment, and the fused ops
/// are emitted once instead of once for each register.
///
/// Each warp has memory of its own, and waits for no other. Where the memory
/// that the block had cannot hold all rows, it takes them in *parts*.
class Epilogue {
public:
  /// Takes a vector of sums in `columns` to the op's result, for an op that
  /// does more than sum.
  using Complete =
      llvm::function_ref<mlir::Value(mlir::Value sums, Coordinate columns)>;

  /// Waits for the block, which gives up its shared memory.
  Epilogue(Device &device, mlir::Type sum, int64_t rows, int64_t columns,
           Complete complete = {});

  /// The warp's tile holds `sums`, and starts at `row` and `column` of
  /// `result`.
  void run(Values sums, const Matrix &result, Integer row, Integer column);

private:
  Integer swizzle(Integer row, Integer column) const;
  void storePart(llvm::ArrayRef<mlir::Value> sums);
  mlir::Value load(Integer row, Integer likeRow, Integer column, int64_t width);
  void finishPart(const Matrix &result, Integer firstRow, Integer firstColumn);

  Device &device;
  KernelBuilder &builder;
  mlir::Type sum;
  int64_t rows, columns;
  /// In elements.
  int64_t chunk, pitch;
  int64_t partRows;
  Complete complete;
  mlir::Value memory;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_EPILOGUE_H
