#include "halfulp/Transforms/Passes.h"

namespace halfulp::train {

#define GEN_PASS_REGISTRATION
#include "halfulp/Transforms/Passes.h.inc"

void registerTransforms() { registerTransformsPasses(); }

} // namespace halfulp::train
