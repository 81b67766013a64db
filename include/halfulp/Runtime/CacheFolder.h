// Where Halfulp keeps what it could work out again.

#ifndef HALFULP_RUNTIME_CACHEFOLDER_H
#define HALFULP_RUNTIME_CACHEFOLDER_H

#include <string>

namespace halfulp::runtime {

/// `pruneCache` of LLVM considers only the files with this prefix.
inline constexpr const char *kCacheFilePrefix = "llvmcache-";

/// `HALFULP_CACHE_DIR`, or else `halfulp` in the user's cache. Empty if there
/// is no such place. It need not exist.
std::string findCacheFolder();

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_CACHEFOLDER_H
