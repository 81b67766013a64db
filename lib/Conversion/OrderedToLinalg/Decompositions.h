// Each op of the ordered dialect in upstream dialects, with the same bits.

#ifndef HALFULP_LIB_CONVERSION_ORDEREDTOLINALG_DECOMPOSITIONS_H
#define HALFULP_LIB_CONVERSION_ORDEREDTOLINALG_DECOMPOSITIONS_H

#include "../TensorBuilder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace halfulp::conversion {

Values decompose(TensorBuilder &builder, ordered::AttentionOp op);
Values decompose(TensorBuilder &builder, ordered::AttentionBackwardOp op);
Values decompose(TensorBuilder &builder, ordered::ContractOp op);
Values decompose(TensorBuilder &builder, ordered::DotOp op);
Values decompose(TensorBuilder &builder, ordered::GroupedContractOp op);
Values decompose(TensorBuilder &builder, ordered::QuantizeOp op);
Values decompose(TensorBuilder &builder, ordered::ReduceOp op);
Values decompose(TensorBuilder &builder, ordered::ScanOp op);
Values decompose(TensorBuilder &builder, ordered::SortOp op);
Values decompose(TensorBuilder &builder, ordered::ScatterOp op);

// Steps that several of them share.

using Coordinates = llvm::SmallVector<Scalar>;

/// `coordinates` with another last one.
inline Coordinates withLast(Coordinates coordinates, Scalar last) {
  coordinates.back() = last;
  return coordinates;
}

/// The positions from `first` up to `end`.
struct Span {
  Scalar first;
  Scalar end;
};

inline Span getAll(TensorBuilder &builder, Extent length) {
  return {builder.size(0), builder.size(length)};
}

/// Block number `block` of `length` positions. The last may be short.
inline Span getBlock(TensorBuilder &builder, Scalar block, Extent blockLength,
                     Extent length) {
  Scalar first = block * builder.size(blockLength);
  return {first,
          minimum(first + builder.size(blockLength), builder.size(length))};
}

/// An `scf.for` that carries `start` through `next(position, running)`.
inline Scalar accumulate(TensorBuilder &builder, Span span, Scalar start,
                         llvm::function_ref<Scalar(Scalar, Scalar)> next,
                         int64_t step = 1) {
  auto loop = mlir::scf::ForOp::create(
      builder, span.first.getValue(), span.end.getValue(),
      builder.size(step).getValue(), start.getValue());
  mlir::OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Scalar running = next({builder, loop.getInductionVar()},
                        {builder, loop.getRegionIterArg(0)});
  mlir::scf::YieldOp::create(builder, running.getValue());
  return {builder, loop.getResult(0)};
}

/// Continues `start` by the multiply-adds of `terms` of the element of
/// `lhs ⊙ rhs` at `coordinates`.
Scalar continueChain(TensorBuilder &builder, Scalar start, mlir::Value lhs,
                     mlir::Value rhs, const Coordinates &coordinates,
                     Span terms);

/// The lane sum of each of `blocks` blocks of terms along `dimension`. The
/// blocks are the result's last dimension.
mlir::Value sumBlocks(TensorBuilder &builder, mlir::Value terms,
                      int64_t dimension, Extent blocks, Extent blockLength);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_ORDEREDTOLINALG_DECOMPOSITIONS_H
