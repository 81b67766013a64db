// Checks that the shape rules of several families share.

#ifndef HALFULP_LIB_DIALECT_TRAIN_CHECKS_H
#define HALFULP_LIB_DIALECT_TRAIN_CHECKS_H

#include "halfulp/Interfaces/ShapeRule.h"

namespace halfulp::train {

inline llvm::LogicalResult checkDimension(ShapeContext &shapes,
                                          int64_t dimension, int64_t rank) {
  if (dimension >= 0 && dimension < rank)
    return llvm::success();
  return shapes.reject("has no dimension " + llvm::Twine(dimension) +
                       " in a tensor of rank " + llvm::Twine(rank));
}

/// The rule of an op that works along a dimension and keeps its input's shape.
template <typename Op>
llvm::LogicalResult inferAlongDimension(Op op, ShapeContext &shapes,
                                        llvm::SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(op.getInput()));
  return checkDimension(shapes, op.getDimension(), results.back().size());
}

inline llvm::LogicalResult checkRank(ShapeContext &shapes,
                                     llvm::ArrayRef<Extent> shape, size_t rank,
                                     llvm::StringRef name) {
  if (shape.size() == rank)
    return llvm::success();
  return shapes.reject("needs rank " + llvm::Twine(rank) + " for its " + name +
                       ", but has rank " + llvm::Twine(shape.size()));
}

inline llvm::LogicalResult checkProbability(ShapeContext &shapes,
                                            const llvm::APFloat &probability) {
  double value = probability.convertToDouble();
  if (value >= 0 && value <= 1)
    return llvm::success();
  return shapes.reject("needs a dropout probability from 0 to 1");
}

/// Rejects a floating operand of an op with an integer result.
llvm::LogicalResult checkNoTruncation(ShapeContext &shapes,
                                      mlir::Operation *op);

/// Requires that a backward op's `gradient` has the forward result's shape.
inline void requireGradientShape(ShapeContext &shapes, mlir::Value gradient,
                                 llvm::ArrayRef<Extent> result) {
  shapes.requireEqual(result, shapes.shapeOf(gradient),
                      "sizes of the result and its gradient");
}

} // namespace halfulp::train

#endif // HALFULP_LIB_DIALECT_TRAIN_CHECKS_H
