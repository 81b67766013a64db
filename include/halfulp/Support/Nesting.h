// The brackets of a text, and the limit on them that keeps recursive parsers
// within their stack.

#ifndef HALFULP_SUPPORT_NESTING_H
#define HALFULP_SUPPORT_NESTING_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace halfulp {

inline constexpr int kMaxNesting = 256;

/// Takes the next word, string, arrow or sign of MLIR or JSON, after any spaces
/// and comments. It is empty at the end.
llvm::StringRef takeToken(llvm::StringRef &text);

/// Takes a token, or a bracket with all that it holds.
llvm::StringRef takeItem(llvm::StringRef &text);

/// The offset of the first bracket in `text`, which is MLIR or JSON, that lies
/// within `kMaxNesting` others.
std::optional<size_t> findDeepNesting(llvm::StringRef text);

} // namespace halfulp

#endif // HALFULP_SUPPORT_NESTING_H
