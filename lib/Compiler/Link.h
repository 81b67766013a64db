// The steps that need files: linking with lld, and assembling with ptxas.

#ifndef HALFULP_LIB_COMPILER_LINK_H
#define HALFULP_LIB_COMPILER_LINK_H

#include "halfulp/Runtime/Error.h"
#include "halfulp/Support/Target.h"
#include "llvm/ADT/ArrayRef.h"

namespace halfulp {

/// Links in this process, with no system linker, start files or libgcc. The
/// library imports from libc and libm only.
Result<std::string> linkSharedLibrary(llvm::ArrayRef<std::string> objects);

/// The cubin that the `ptxas` on PATH makes of `ptx`.
Result<std::string> assemblePtx(llvm::StringRef ptx, Chip chip);

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_LINK_H
