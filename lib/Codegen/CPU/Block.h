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

  /// Gives `visit` each vector of `row`, and the column at which it starts.
  void read(Integer row,
            llvm::function_ref<void(Integer, mlir::Value)> visit) const;

private:
  void fillTable(const codegen::SeparableView &view);
  void findRuns(mlir::Value lanes, Integer column);
  Integer getOffset(Integer column) const;
  mlir::Value loadRun(mlir::Type element, mlir::Value row, Integer first,
                      int64_t step) const;
  mlir::Value load(mlir::Type element, mlir::Value row, Integer column,
                   mlir::Value mask) const;

  KernelScope &scope;
  KernelBuilder &builder;
  Block block;
  int64_t width;
  std::optional<codegen::SeparableView> view;
  /// The parts of the table. `offsets` has each column's, from its row's first.
  /// A vector mostly lies in two *runs* of one step, which hold its first and
  /// its last lane. `steps` has that step or else 0, and `inFirstRun` a flag
  /// for each lane.
  mlir::Value offsets, steps, inFirstRun;
  /// Whether each vector is known to be consecutive. The table then has only
  /// the offsets of first lanes.
  bool allConsecutive = false;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_BLOCK_H
