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

/// The tensors whose rows decide that width.
llvm::SmallVector<mlir::Value> listOutputs(const KernelScope &scope,
                                           mlir::Value result);

/// About how many instructions the fused ops take for each element.
int64_t countFusedOps(const Kernel &kernel);
/// With this many they take about as long as a short contraction does.
inline constexpr int64_t kLongEpilogue = 32;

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

  /// One that waits for no other warp, and takes parts of 16 rows and `columns`
  /// through `staging`, which is the warp's own.
  Epilogue(Device &device, mlir::Value staging, int64_t columns,
           Complete complete);
  /// Runs the loop over `parts`, each a warp's sums row by row. `locate` gives
  /// the row and the column of `result` at which one starts.
  void run(llvm::ArrayRef<Values> parts, const Matrix &result,
           llvm::function_ref<std::pair<Integer, Integer>(Integer)> locate);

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
