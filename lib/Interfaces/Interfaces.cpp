// The interfaces that need little more than their generated code.

#include "halfulp/Interfaces/Accumulation.h"
#include "halfulp/Interfaces/Autocast.h"
#include "halfulp/Interfaces/Gradient.h"
#include "halfulp/Interfaces/TypeRule.h"
#include "mlir/IR/TypeUtilities.h"

#include "halfulp/Interfaces/Accumulation.cpp.inc"
#include "halfulp/Interfaces/Autocast.cpp.inc"
#include "halfulp/Interfaces/Gradient.cpp.inc"

mlir::Type halfulp::detail::getTermType(mlir::Operation *op) {
  if (mlir::Type common = getCommonFloatType(op))
    return common;
  return mlir::getElementTypeOrSelf(op->getResult(0));
}
