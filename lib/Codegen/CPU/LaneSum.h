// The lanes and the tree of a reduction along a row (N10).

#ifndef HALFULP_LIB_CODEGEN_CPU_LANESUM_H
#define HALFULP_LIB_CODEGEN_CPU_LANESUM_H

#include "Task.h"

namespace halfulp::cpu {

/// Combines lanes by the halving tree. `vectors` hold them in order, and their
/// number is a power of two.
mlir::Value foldLanes(KernelBuilder &builder, ordered::Combiner combiner,
                      llvm::SmallVector<mlir::Value> vectors);

/// A lane sum in progress. Its lanes are on the stack, so that a loop needs one
/// copy of its body at any vector width.
class LaneSum {
public:
  /// Emits the start of a sum of at most `terms` terms, `width` at a time.
  LaneSum(KernelBuilder &builder, ordered::ReduceOp op, Integer terms,
          int64_t width);

  /// Adds the terms from `first` on, which is a multiple of their number.
  void add(mlir::Value terms, Integer first, mlir::Value mask);
  mlir::Value finish();

private:
  KernelBuilder &builder;
  ordered::Combiner combiner;
  mlir::TypedAttr identity;
  int64_t width, laneCount;
  mlir::Value lanes;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_LANESUM_H
