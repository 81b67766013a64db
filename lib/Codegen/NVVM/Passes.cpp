#include "halfulp/Codegen/NVVM/Passes.h"

namespace halfulp::nvvm {

#define GEN_PASS_REGISTRATION
#include "halfulp/Codegen/NVVM/Passes.h.inc"

void registerNVVM() { registerNVVMPasses(); }

} // namespace halfulp::nvvm
