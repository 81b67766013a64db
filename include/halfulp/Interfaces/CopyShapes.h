// The shapes of a quantized copy, for the shape rules of both dialects.

#ifndef HALFULP_INTERFACES_COPYSHAPES_H
#define HALFULP_INTERFACES_COPYSHAPES_H

#include "halfulp/Interfaces/ShapeRule.h"
#include "halfulp/Support/Quantizer.h"

namespace halfulp {

/// A matrix, a batch of them, or a matrix whose rows are in groups.
struct Matrices {
  /// Rejects any other rank. `groupSizes` may be null.
  static llvm::FailureOr<Matrices> of(ShapeContext &shapes, mlir::Value tensor,
                                      mlir::Value groupSizes);

  /// The shape of what has a number for each matrix, or for each group.
  Shape getEach() const { return groups ? Shape{*groups} : batch; }

  /// The shape of each part of the copy whose lines are the rows.
  llvm::SmallVector<Shape, 3> getRowCopy(ShapeContext &shapes,
                                         const Quantizer &quantizer) const;
  /// The same where its lines are the columns.
  llvm::SmallVector<Shape, 3> getColumnCopy(ShapeContext &shapes,
                                            const Quantizer &quantizer) const;

  /// No size, or one.
  Shape batch;
  Extent rows, columns;
  std::optional<Extent> groups;
};

/// Rejects `values` unless they have the element types `elements`. `what` names
/// them, as in "left copy".
llvm::LogicalResult checkPartTypes(ShapeContext &shapes,
                                   mlir::ValueRange values,
                                   llvm::ArrayRef<mlir::Type> elements,
                                   llvm::StringRef what);

/// Rejects copies of `matrices` that no op can make. Either may be absent.
llvm::LogicalResult checkCopies(ShapeContext &shapes, const Matrices &matrices,
                                std::optional<Quantizer> rows,
                                std::optional<Quantizer> columns, bool hasSeed);

} // namespace halfulp

#endif // HALFULP_INTERFACES_COPYSHAPES_H
