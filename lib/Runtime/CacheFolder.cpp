#include "halfulp/Runtime/CacheFolder.h"

#include <cstdlib>
#include <pwd.h>
#include <unistd.h>
#include <vector>

namespace halfulp::runtime {

static std::string getVariable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

/// A service, or a command under `env -i`, has no `HOME`.
static std::string findHome() {
  if (std::string home = getVariable("HOME"); home.starts_with('/'))
    return home;
  constexpr size_t kMaxEntryBytes = 16 << 10;
  std::vector<char> strings(kMaxEntryBytes);
  passwd entry{}, *found = nullptr;
  getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
  return found && found->pw_dir ? found->pw_dir : "";
}

std::string findCacheFolder() {
  if (std::string chosen = getVariable("HALFULP_CACHE_DIR"); !chosen.empty())
    return chosen;
  // By XDG's specification, a relative path counts as unset.
  if (std::string cache = getVariable("XDG_CACHE_HOME"); cache.starts_with('/'))
    return cache + "/halfulp";
  std::string home = findHome();
  return home.starts_with('/') ? home + "/.cache/halfulp" : "";
}

} // namespace halfulp::runtime
