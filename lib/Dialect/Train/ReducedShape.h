// The shape rule of a reduction, which several families share.

#ifndef HALFULP_LIB_DIALECT_TRAIN_REDUCEDSHAPE_H
#define HALFULP_LIB_DIALECT_TRAIN_REDUCEDSHAPE_H

#include "Checks.h"

namespace halfulp::train {

/// `shape` without `dimensions`, which must ascend. A reduction with no
/// identity `needsTerm`.
inline mlir::FailureOr<Shape>
getReducedShape(ShapeContext &shapes, Shape shape,
                llvm::ArrayRef<int64_t> dimensions, bool needsTerm = false) {
  int64_t rank = std::ssize(shape), previous = rank;
  for (int64_t dimension : llvm::reverse(dimensions)) {
    if (failed(checkDimension(shapes, dimension, rank)))
      return mlir::failure();
    if (dimension >= std::exchange(previous, dimension))
      return shapes.reject("needs its dimensions in ascending order");
    if (needsTerm)
      shapes.requireAtMost(1, shape[dimension], "at least one term");
    shape.erase(shape.begin() + dimension);
  }
  return shape;
}

} // namespace halfulp::train

#endif // HALFULP_LIB_DIALECT_TRAIN_REDUCEDSHAPE_H
