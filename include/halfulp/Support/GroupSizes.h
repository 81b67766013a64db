// What every op with groups requires of their sizes (N13).

#ifndef HALFULP_SUPPORT_GROUPSIZES_H
#define HALFULP_SUPPORT_GROUPSIZES_H

#include "llvm/ADT/StringRef.h"

namespace halfulp {

inline constexpr llvm::StringLiteral kBadGroupSizes =
    "group sizes are negative or do not add up to the rows";

} // namespace halfulp

#endif // HALFULP_SUPPORT_GROUPSIZES_H
