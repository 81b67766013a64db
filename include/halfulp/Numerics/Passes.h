// Passes that expand arithmetic into basic operations.

#ifndef HALFULP_NUMERICS_PASSES_H
#define HALFULP_NUMERICS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::numerics {

#define GEN_PASS_DECL
#include "halfulp/Numerics/Passes.h.inc"

/// Makes this folder's passes known to the command line.
void registerNumerics();

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_PASSES_H
