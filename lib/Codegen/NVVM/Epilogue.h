// From a warp's sums to the kernel's outputs.

#ifndef HALFULP_LIB_CODEGEN_NVVM_EPILOGUE_H
#define HALFULP_LIB_CODEGEN_NVVM_EPILOGUE_H

#include "Matrix.h"
#include "WarpTile.h"

namespace halfulp::nvvm {

/// Wider vectors of bytes would only take more registers.
inline constexpr int64_t kMaxOutputWidth = 8;

/// The lanes of the vectors in which to compute the outputs that follow
/// `result`: as many as make the widest of them 16 bytes, and divide a row.
int64_t chooseOutputWidth(const KernelScope &scope, mlir::Value result);

/// `Site::chooseByAlignment` for the rows that decide that width.
Launched
chooseByOutputAlignment(const Site &site, mlir::Value result,
                        llvm::function_ref<Launched(const Site &)> emit);

/// About how many instructions the fused ops take for each element.
int64_t countFusedOps(const Kernel &kernel);
/// With this many they take about as long as a short contraction does.
inline constexpr int64_t kLongEpilogue = 32;

/// Takes a warp's sums through shared memory, a *part* at a time, and reads
/// them back along their rows. So accesses are coalesced whatever the rows'
/// alignment, and the fused ops are emitted once instead of once for each
/// register.
class Epilogue {
public:
  /// Takes a vector of sums in `columns` to the op's result, for an op that
  /// does more than sum.
  using Complete =
      llvm::function_ref<mlir::Value(mlir::Value sums, Coordinate columns)>;

  /// The elements of memory that a row of `columns` takes.
  static int64_t getPitch(mlir::Type sum, int64_t columns);

  /// For parts of `rows` and `columns`. `memory` is the warp's own.
  Epilogue(Device &device, mlir::Value memory, mlir::Type sum, int64_t rows,
           int64_t columns, Complete complete);

  /// Stores a part, given as the `values` of a `WarpTile`. The warp must be
  /// synchronized after each of these two.
  void store(llvm::ArrayRef<mlir::Value> sums) const;
  /// Computes and stores the outputs for that part, which starts at `firstRow`
  /// and `firstColumn` of `result`.
  void finish(const Matrix &result, Integer firstRow,
              Integer firstColumn) const;

private:
  Integer swizzle(Integer row, Integer column) const;
  mlir::Value load(Integer row, Integer likeRow, Integer column,
                   int64_t width) const;

  Device &device;
  KernelBuilder &builder;
  mlir::Value memory;
  mlir::Type sum;
  int64_t rows, columns;
  /// In elements.
  int64_t chunk, pitch;
  Complete complete;
};

/// Computes and stores each output that follows `result`, in which the block's
/// tile starts at `row` and `column`. The whole block must call it, with no
/// copy in flight, and gives up its shared memory.
void finishTile(Device &device, const WarpTile &tile, const Matrix &result,
                Integer row, Integer column, Epilogue::Complete complete = {});

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_EPILOGUE_H
