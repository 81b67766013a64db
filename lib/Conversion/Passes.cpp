#include "halfulp/Conversion/Passes.h"

namespace halfulp {

#define GEN_PASS_REGISTRATION
#include "halfulp/Conversion/Passes.h.inc"

void registerConversion() { registerConversionPasses(); }

} // namespace halfulp
