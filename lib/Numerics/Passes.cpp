#include "halfulp/Numerics/Passes.h"

namespace halfulp::numerics {

#define GEN_PASS_REGISTRATION
#include "halfulp/Numerics/Passes.h.inc"

void registerNumerics() { registerNumericsPasses(); }

} // namespace halfulp::numerics
