// From LLVM IR to object code for this machine.

#ifndef HALFULP_LIB_COMPILER_HOSTCODE_H
#define HALFULP_LIB_COMPILER_HOSTCODE_H

#include "halfulp/Runtime/Signature.h"
#include "halfulp/Support/Target.h"

namespace llvm {
class Module;
} // namespace llvm

namespace halfulp {

/// The CPU features that a library for `chip` may use.
std::vector<std::string> getHostCodeFeatures(Chip chip);

/// As LLVM takes them: `+avx2,+fma`.
std::string formatFeatures(llvm::ArrayRef<std::string> features);

/// Adds `signature` to `module`, and compiles it on all cores to object files.
/// Their bytes do not depend on the number of cores.
Result<std::vector<std::string>>
generateHostCode(llvm::Module &module, const runtime::Signature &signature);

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_HOSTCODE_H
