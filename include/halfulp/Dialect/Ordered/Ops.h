// The ordered dialect: the companion to linalg.

#ifndef HALFULP_DIALECT_ORDERED_OPS_H
#define HALFULP_DIALECT_ORDERED_OPS_H

#include "halfulp/Interfaces/ShapeRule.h"
#include "halfulp/Support/Quantizer.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "halfulp/Dialect/Ordered/Dialect.h.inc"
#include "halfulp/Dialect/Ordered/Enums.h.inc"
#include "halfulp/Dialect/Ordered/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "halfulp/Dialect/Ordered/Attributes.h.inc"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Ordered/Ops.h.inc"

namespace halfulp::ordered {

/// The value that a reduction of the element type `type` starts from.
mlir::TypedAttr getIdentity(Combiner combiner, mlir::Type type);

/// Combines two scalars, or two vectors.
mlir::Value combine(mlir::OpBuilder &builder, mlir::Location location,
                    Combiner combiner, mlir::Value lhs, mlir::Value rhs);

} // namespace halfulp::ordered

#endif // HALFULP_DIALECT_ORDERED_OPS_H
