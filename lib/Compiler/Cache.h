// The disk cache of compiled libraries. Whatever goes wrong with it costs only
// time, so nothing here reports an error.

#ifndef HALFULP_LIB_COMPILER_CACHE_H
#define HALFULP_LIB_COMPILER_CACHE_H

#include "halfulp/Compiler/Compiler.h"

namespace halfulp {

/// The place of one library, found by everything that decides its bytes.
class CacheEntry {
public:
  CacheEntry(Source source, const Options &options);

  /// Nothing if the entry is absent or damaged, or if someone else could have
  /// written it: it is code.
  std::optional<std::string> load() const;

  void store(llvm::StringRef library) const;

private:
  std::string getHeader(llvm::StringRef library) const;

  std::string key;
  /// Empty if there is no cache.
  std::string directory;
  std::string path;
};

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_CACHE_H
