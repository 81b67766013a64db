// What the shape rules of the ordered ops share.

#ifndef HALFULP_LIB_DIALECT_ORDERED_CHECKS_H
#define HALFULP_LIB_DIALECT_ORDERED_CHECKS_H

#include "halfulp/Dialect/Ordered/Ops.h"

namespace halfulp::ordered {

/// Requires that the destinations have the shapes `expected`, and gives those.
llvm::LogicalResult giveDestinations(mlir::ValueRange destinations,
                                     llvm::ArrayRef<Shape> expected,
                                     ShapeContext &shapes,
                                     llvm::SmallVectorImpl<Shape> &results);

/// A product widens its factors, and never rounds them.
llvm::LogicalResult checkFactors(mlir::Operation *op, ShapeContext &shapes);

} // namespace halfulp::ordered

#endif // HALFULP_LIB_DIALECT_ORDERED_CHECKS_H
