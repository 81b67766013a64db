// A fused kernel, as the back ends receive it.

#ifndef HALFULP_CODEGEN_COMMON_KERNEL_H
#define HALFULP_CODEGEN_COMMON_KERNEL_H

#include "halfulp/Dialect/Ordered/Ops.h"
#include "halfulp/Interfaces/ShapeResolver.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace halfulp::codegen {

/// Marks a function as a kernel. Its arguments are its inputs and scalars, and
/// then a destination for each result.
inline constexpr llvm::StringLiteral kKernelAttribute = "halfulp.kernel";

/// On a result of a kernel, its `Kernel::Output::space`.
inline constexpr llvm::StringLiteral kSpaceAttribute = "halfulp.space";

/// The spaces of a row kernel.
enum RowSpace : unsigned { kPerElement, kPerRow, kPerColumn };

/// Kernels see a tensor as rows and columns. The columns are its last dimension
/// that is not a static 1; it has one column if there is none.
std::optional<unsigned> getColumnDimension(mlir::Value tensor);

/// Whether `op` reduces the columns of its input.
bool isRowReduction(mlir::Operation *op);

/// The dimensions of `tensor` that are not a static 1, in the order in which
/// its elements come from memory, as far as that can be told. The innermost is
/// first.
llvm::SmallVector<unsigned> getMemoryOrder(mlir::Value tensor);

/// That innermost one, along which they are consecutive.
std::optional<unsigned> getContiguousDimension(mlir::Value tensor);

/// The tensor whose rows and columns the outputs after an anchor's `result`
/// have: its view that `--train-permute-products` has marked, or else `result`.
mlir::Value getFollowed(mlir::Value result);

/// Whether each factor of `op`, if it has any, is as `--train-align-factors`
/// leaves it: a view of memory, in aligned runs along its contiguous dimension.
bool hasAlignedFactors(mlir::Operation *op);

/// A kernel is of one of two kinds.
///
/// - It has an *anchor*: an `ordered` op other than a row reduction. Each
///   output has the rows and columns of one of the anchor's results, and reads
///   that result only at its own position.
/// - Or it is a *row kernel*: all its outputs and reductions have the same
///   number of rows, and each row reads reductions of that row only. For a
///   GPU it may also hold *column reductions* of its elements. Only the outputs
///   in `kPerColumn` read those, each at its own column.
///
/// All other ops in it are evaluated where they are read, by `Elements`.
class Kernel {
public:
  struct Output {
    mlir::Value value;
    /// The argument that receives it, which may have more columns.
    mlir::Value destination;
    /// The number of the anchor's result that it follows, or a `RowSpace`.
    unsigned space;
    /// If the destination has the rows in another order, then for each of its
    /// dimensions but the last, which of the value's that is.
    llvm::SmallVector<unsigned, 0> order = {};
  };

  /// Work of a row kernel that one pass over the columns does.
  struct Stage {
    /// A tensor that has the stage's rows and columns.
    mlir::Value space;
    llvm::SmallVector<ordered::ReduceOp> reductions;
    llvm::SmallVector<Output> outputs;
  };

  explicit Kernel(mlir::func::FuncOp function);

  mlir::func::FuncOp getFunction() const { return function; }
  /// Null for a row kernel.
  mlir::Operation *getAnchor() const { return anchor; }
  /// Whether every tensor is read at the output's own offset, or has one
  /// element. Shapes then do not matter, and all elements count as one row.
  bool isFlat() const { return flat; }
  /// How many of the last dimensions of `tensor` count as its columns, since
  /// nothing in the kernel tells them apart.
  unsigned countMerged(mlir::Value tensor) const {
    return merged.lookup_or(tensor, 1);
  }
  llvm::ArrayRef<Output> getOutputs() const { return outputs; }
  /// The stages of a row kernel, each after those that it reads. They leave out
  /// the column reductions and the outputs that are not in `kPerElement`, which
  /// may follow the last.
  llvm::SmallVector<Stage> getStages() const;
  llvm::ArrayRef<ordered::ReduceOp> getColumnReductions() const {
    return columnReductions;
  }
  /// In a kernel without `ordered` ops, the outermost views that are read at
  /// the outputs' own positions, and whose columns are not consecutive in
  /// memory.
  llvm::SmallVector<mlir::Value> getTransposedReads() const;
  /// The arguments that several stages read, all at the row's own elements.
  llvm::SmallVector<mlir::Value> getRereadArguments() const;
  /// The collapses that the terms of `stage` read at their own position, and
  /// whose rows join *runs* that a vector can span: rows of the operand.
  static llvm::SmallVector<mlir::Value> getJoinedRuns(const Stage &stage);

  const Shape &shapeOf(mlir::Value tensor) const { return shapes.at(tensor); }

private:
  mlir::func::FuncOp function;
  mlir::Operation *anchor = nullptr;
  bool flat = true;
  llvm::SmallVector<Output> outputs;
  llvm::SmallVector<ordered::ReduceOp> columnReductions;
  llvm::DenseMap<mlir::Value, Shape> shapes;
  llvm::DenseMap<mlir::Value, unsigned> merged;
};

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_KERNEL_H
