// The train dialect and its attributes. Each family of ops has its own header.

#ifndef HALFULP_DIALECT_TRAIN_DIALECT_H
#define HALFULP_DIALECT_TRAIN_DIALECT_H

#include "halfulp/Dialect/Train/Recipe.h"
#include "halfulp/Interfaces/Accumulation.h"
#include "halfulp/Interfaces/Autocast.h"
#include "halfulp/Interfaces/Gradient.h"
#include "halfulp/Interfaces/ShapeRule.h"
#include "halfulp/Interfaces/Traits.h"
#include "halfulp/Interfaces/TypeRule.h"
#include "halfulp/Support/Target.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "halfulp/Dialect/Train/Dialect.h.inc"
#include "halfulp/Dialect/Train/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "halfulp/Dialect/Train/Attributes.h.inc"

namespace halfulp::train {

/// The element type in which an op computes a result of type `result`.
mlir::Type getWorkingType(mlir::Type result);

} // namespace halfulp::train

#endif // HALFULP_DIALECT_TRAIN_DIALECT_H
