// How element types follow from one another.

#ifndef HALFULP_INTERFACES_TYPERULE_H
#define HALFULP_INTERFACES_TYPERULE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

namespace halfulp {

/// The element type of a ranked floating tensor, and null for any other value.
mlir::FloatType getFloatElementType(mlir::Value value);

/// The wider type, or f32 for two types of one width. A null type takes no
/// part.
mlir::FloatType promote(mlir::FloatType lhs, mlir::FloatType rhs);

/// PyTorch's promotion, for the floating tensors among `operands`: those of
/// rank 0 yield to any that has dimensions. Null if there are none.
mlir::FloatType promoteOperands(mlir::ValueRange operands);

/// What the element types of all floating tensors that `op` takes or gives
/// `promote` to, whatever their ranks. Null if there are none.
mlir::FloatType getCommonFloatType(mlir::Operation *op);

/// The type of the ranked tensor `value`, with another element type.
mlir::RankedTensorType withElementType(mlir::Value value, mlir::Type element);

} // namespace halfulp

#include "halfulp/Interfaces/TypeRule.h.inc"

#endif // HALFULP_INTERFACES_TYPERULE_H
