// The limit that keeps recursive parsers within their stack.

#ifndef HALFULP_SUPPORT_NESTING_H
#define HALFULP_SUPPORT_NESTING_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace halfulp {

inline constexpr int kMaxNesting = 256;

/// The offset of the first bracket in `text`, which is MLIR or JSON, that lies
/// within `kMaxNesting` others.
std::optional<size_t> findDeepNesting(llvm::StringRef text);

} // namespace halfulp

#endif // HALFULP_SUPPORT_NESTING_H
