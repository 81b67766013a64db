// Ops that sum many terms (N2).

#ifndef HALFULP_INTERFACES_ACCUMULATION_H
#define HALFULP_INTERFACES_ACCUMULATION_H

#include "mlir/IR/OpDefinition.h"

namespace halfulp::detail {
mlir::Type getTermType(mlir::Operation *op);
} // namespace halfulp::detail

#include "halfulp/Interfaces/Accumulation.h.inc"

#endif // HALFULP_INTERFACES_ACCUMULATION_H
