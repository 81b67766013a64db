// A module's bytes, as people save them, made fit for MLIR's parser.

#ifndef HALFULP_COMPILER_SOURCETEXT_H
#define HALFULP_COMPILER_SOURCETEXT_H

#include "halfulp/Compiler/Compiler.h"
#include "llvm/Support/MemoryBuffer.h"

namespace halfulp {

inline constexpr uint64_t kMaxProgramBytes = uint64_t{1} << 30;

/// UTF-8 without a byte-order mark, or bytecode as it is. Refuses what is too
/// large or too deeply nested, or is known to crash that parser.
Result<std::unique_ptr<llvm::MemoryBuffer>> prepareSource(Source source);

} // namespace halfulp

#endif // HALFULP_COMPILER_SOURCETEXT_H
