#include "halfulp/Codegen/Common/Passes.h"

namespace halfulp::codegen {

#define GEN_PASS_REGISTRATION
#include "halfulp/Codegen/Common/Passes.h.inc"

void registerCodegen() { registerCodegenPasses(); }

} // namespace halfulp::codegen
