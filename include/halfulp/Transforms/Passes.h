// Passes that legalize the train dialect under the numerics contract.

#ifndef HALFULP_TRANSFORMS_PASSES_H
#define HALFULP_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace halfulp::train {

#define GEN_PASS_DECL
#include "halfulp/Transforms/Passes.h.inc"

/// Makes this folder's passes and pipelines known to the command line.
void registerTransforms();

} // namespace halfulp::train

#endif // HALFULP_TRANSFORMS_PASSES_H
