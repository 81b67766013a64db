// Ops that sum many terms (N2).

#ifndef HALFULP_INTERFACES_ACCUMULATION_H
#define HALFULP_INTERFACES_ACCUMULATION_H

#include "mlir/IR/OpDefinition.h"

namespace halfulp::detail {
/// The op's common floating type, or else its first result's element type.
mlir::Type getTermType(mlir::Operation *op);
} // namespace halfulp::detail

#include "halfulp/Interfaces/Accumulation.h.inc"

#endif // HALFULP_INTERFACES_ACCUMULATION_H
