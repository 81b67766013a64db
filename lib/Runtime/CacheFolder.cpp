#include "halfulp/Runtime/CacheFolder.h"

#include <cstdlib>

namespace halfulp::runtime {

static std::string getVariable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

std::string findCacheFolder() {
  if (std::string chosen = getVariable("HALFULP_CACHE_DIR"); !chosen.empty())
    return chosen;
  if (std::string cache = getVariable("XDG_CACHE_HOME"); !cache.empty())
    return cache.starts_with('/') ? cache + "/halfulp" : "";
  std::string home = getVariable("HOME");
  return home.starts_with('/') ? home + "/.cache/halfulp" : "";
}

} // namespace halfulp::runtime
