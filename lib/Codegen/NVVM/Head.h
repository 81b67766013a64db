// What attention's forward and backward kernels share.
//
// A block *owns* 64 queries or keys of one head, 16 for each warp, and steps
// through the others. Its scores stay in registers. Along the head size it
// works in *slices*, so any size takes the same registers and shared memory.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HEAD_H
#define HALFULP_LIB_CODEGEN_NVVM_HEAD_H

#include "WarpTile.h"

namespace halfulp::nvvm {

inline constexpr int64_t kHeadWarps = 4;
inline constexpr int64_t kOwnedRows = kHeadWarps * kTileUnit;

/// The columns in a slice of `tensor`, one of the queries, keys, values or
/// gradient.
int64_t chooseSlice(const KernelScope &scope, mlir::Value tensor);

/// Whether `tensor` is known to have only one slice.
bool isOneSlice(const KernelScope &scope, mlir::Value tensor);

/// Some consecutive rows of one head's queries, keys, values or gradient. With
/// one slice they stay in shared memory, else each slice is read as needed.
/// The whole block must call each method.
class Panel {
public:
  Panel(Device &device, mlir::Value tensor, llvm::ArrayRef<Integer> head,
        int64_t rows, int64_t slice);

  /// The caller waits for the block before, unless this is the first move, and
  /// after.
  void moveTo(Integer row);
  const SharedTile &getSlice(Integer firstColumn);
  /// This warp's part of these rows times the transpose of `other`'s.
  WarpTile multiplyTransposed(Panel &other, mlir::Type sum);

private:
  bool isResident() const;

  Device &device;
  Matrix matrix;
  SharedTile tile;
  Integer firstRow;
};

/// The steps of `train.attention` on single scores of one head.
class Scores {
public:
  template <typename Op>
  Scores(Device &device, Op op, llvm::ArrayRef<Integer> head)
      : wide(mlir::getElementTypeOrSelf(op.getResult(0))),
        queries(device.scope.getSizes(op.getQuery())[2]),
        keys(device.scope.getSizes(op.getKey())[2]), isCausal(op.getCausal()),
        device(device), builder(device.builder), head(head),
        narrow(mlir::getElementTypeOrSelf(op.getValue())), bias(op.getBias()),
        keep(op.getKeep()), scale(op.getScale().convertToDouble()) {}

  struct Score {
    /// Of no meaning where it is hidden.
    mlir::Value value;
    /// Null if it is certain. Scores beyond the queries or keys are hidden.
    mlir::Value isVisible;
  };
  Score get(mlir::Value product, Integer query, Integer key);
  mlir::Value applyScale(mlir::Value value);
  mlir::Value applyKeep(mlir::Value value, Integer query, Integer key);
  mlir::Value round(mlir::Value value);
  /// `exp(value − base)`.
  mlir::Value exponentiate(mlir::Value value, mlir::Value base);
  /// `value + 0`, which is never −0.
  mlir::Value addZero(mlir::Value value);
  /// A query's element of `lse` or `delta`.
  mlir::Value readStatistic(mlir::Value tensor, Integer query);
  /// Where the keys end that the owned queries from `firstQuery` on can see.
  Integer getVisibleKeys(Integer firstQuery) const;

  const mlir::Type wide;
  const Integer queries, keys;
  const bool isCausal;

private:
  mlir::Value read(mlir::Value tensor, Integer query, Integer key);

  Device &device;
  KernelBuilder &builder;
  Position head;
  mlir::Type narrow;
  mlir::Value bias, keep;
  double scale;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_HEAD_H
