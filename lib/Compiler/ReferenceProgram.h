// The reference interpreter behind the interface of a compiled program.

#ifndef HALFULP_LIB_COMPILER_REFERENCEPROGRAM_H
#define HALFULP_LIB_COMPILER_REFERENCEPROGRAM_H

#include "Compilation.h"

namespace halfulp {

Result<std::unique_ptr<runtime::Program>>
createReferenceProgram(Source source, const Options &options);

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_REFERENCEPROGRAM_H
