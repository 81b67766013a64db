// Passes that legalize the train dialect under the numerics contract.

#ifndef HALFULP_TRANSFORMS_PASSES_H
#define HALFULP_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::train {

#define GEN_PASS_DECL
#include "halfulp/Transforms/Passes.h.inc"

/// Adds the passes that bring a module into legal form, where every sum is wide
/// and every rounding is an op of its own. Legal IR passes through unchanged.
void buildLegalizePrecisionPipeline(mlir::OpPassManager &manager);

/// Makes these passes, and `--train-legalize-precision`, known to the command
/// line.
void registerTransforms();

} // namespace halfulp::train

#endif // HALFULP_TRANSFORMS_PASSES_H
