// What the shape rules of several families share.

#ifndef HALFULP_LIB_DIALECT_TRAIN_CHECKS_H
#define HALFULP_LIB_DIALECT_TRAIN_CHECKS_H

#include "halfulp/Interfaces/ShapeRule.h"

namespace halfulp::train {

llvm::LogicalResult checkDimension(ShapeContext &shapes, int64_t dimension,
                                   int64_t rank);

llvm::LogicalResult checkRank(ShapeContext &shapes,
                              llvm::ArrayRef<Extent> shape, size_t rank,
                              llvm::StringRef name);

/// Rejects a `number` that is not from 0 to 1.
llvm::LogicalResult checkFraction(ShapeContext &shapes,
                                  const llvm::APFloat &number,
                                  llvm::StringRef name);

/// Rejects a floating operand of an op with an integer result.
llvm::LogicalResult checkNoTruncation(ShapeContext &shapes,
                                      mlir::Operation *op);

/// Requires that a backward op's `gradient` has the forward result's shape.
void requireGradientShape(ShapeContext &shapes, mlir::Value gradient,
                          llvm::ArrayRef<Extent> result);

/// `shape` without `dimensions`, which must ascend. A reduction with no
/// identity `needsTerm`.
mlir::FailureOr<Shape> getReducedShape(ShapeContext &shapes, Shape shape,
                                       llvm::ArrayRef<int64_t> dimensions,
                                       bool needsTerm = false);

/// Appends `shape` to `results`, or passes its failure on.
llvm::LogicalResult appendShape(const mlir::FailureOr<Shape> &shape,
                                llvm::SmallVectorImpl<Shape> &results);

/// The rule of a backward op whose forward op gives the shape `forward`: a
/// result in the shape of each of `primals`.
llvm::LogicalResult inferGradients(ShapeContext &shapes, mlir::Value gradient,
                                   const mlir::FailureOr<Shape> &forward,
                                   mlir::ValueRange primals,
                                   llvm::SmallVectorImpl<Shape> &results);

/// The rule of an op that works along a dimension and keeps its input's shape.
template <typename Op>
llvm::LogicalResult inferAlongDimension(Op op, ShapeContext &shapes,
                                        llvm::SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(op.getInput()));
  return checkDimension(shapes, op.getDimension(), results.back().size());
}

namespace detail {
/// The rule that ElementwiseBase.td gives its ops.
llvm::LogicalResult
inferElementwiseShape(mlir::Operation *op, ShapeContext &shapes,
                      llvm::SmallVectorImpl<Shape> &results);
} // namespace detail

} // namespace halfulp::train

#endif // HALFULP_LIB_DIALECT_TRAIN_CHECKS_H
