#include "halfulp/Codegen/CPU/Passes.h"

namespace halfulp::cpu {

#define GEN_PASS_REGISTRATION
#include "halfulp/Codegen/CPU/Passes.h.inc"

void registerCPU() { registerCPUPasses(); }

} // namespace halfulp::cpu
