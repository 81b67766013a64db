// Blocks of a tensor's matrices, and how their rows are read.

#ifndef HALFULP_LIB_CODEGEN_CPU_BLOCK_H
#define HALFULP_LIB_CODEGEN_CPU_BLOCK_H

#include "Task.h"
#include "halfulp/Codegen/Common/SeparableView.h"

namespace halfulp::cpu {

/// A block of the last two dimensions of a tensor.
struct Block {
  mlir::Value tensor;
  /// The coordinates of the other dimensions.
  Position batch;
  Range rows, columns;
  /// Whether `rows` are along the last dimension.
  bool transposed = false;

  Block transpose() const {
    return {tensor, batch, columns, rows, !transposed};
  }
  /// Whether its rows are what is consecutive in memory.
  bool hasContiguousRows() const;
  /// The position of `width` lanes of a row, counted within the block.
  Position locate(Integer row, Integer column, int64_t width) const;
};

/// Reads the rows of a block in vectors. Where finding an element takes
/// divisions, as in a convolution's windows, it does them for one row and keeps
/// the offsets in a table. So a window is copied nearly as fast as a matrix.
class BlockReader {
public:
  /// The number of i64 in the table of a block of so many `columns`.
  static Integer getTableSize(Integer columns, int64_t width);

  /// Fills `table`, if it is not null and the block needs one.
  BlockReader(KernelScope &scope, const Block &block, int64_t width,
              mlir::Value table);

  /// Takes a row, a column, and the vector that starts there.
  using Visit = llvm::function_ref<void(Integer, Integer, mlir::Value)>;
  /// Visits each vector of `rows` of the block, in any order. Those are counted
  /// from the first of them. Lanes past a row's end hold any value.
  void read(Range rows, Visit visit) const;

private:
  /// A vector whose lanes are in a few *runs* of one step. Each run holds one
  /// of so many lanes, which are evenly spaced from the first to the last.
  struct Runs {
    int64_t step, count;
  };
  /// The cheapest first. Any other vector is gathered.
  static constexpr Runs kKinds[] = {{1, 2}, {2, 2}, {1, 4}};
  /// Where a run would have lane 0, and which lanes it holds.
  struct Run {
    Integer start;
    mlir::Value holds;
  };

  void fillTable(const codegen::SeparableView &view);
  void classify(Integer column);
  llvm::SmallVector<Run> findRuns(Integer column, Runs kind) const;
  Integer getOffset(Integer column) const;
  Integer locateRow(Integer row) const;
  mlir::Value loadRun(mlir::Value row, Integer first, int64_t step) const;
  void readDown(mlir::Value rowOffsets, Range rows, Integer column, size_t kind,
                Visit visit) const;

  KernelScope &scope;
  KernelBuilder &builder;
  Block block;
  int64_t width;
  std::optional<codegen::SeparableView> view;
  /// The parts of the table: each column's offset from its row's first, and
  /// each vector's place in `kKinds`.
  mlir::Value offsets, kinds;
  /// Whether each vector is known to be consecutive. The table then has only
  /// the offsets of first lanes.
  bool allConsecutive = false;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_BLOCK_H
