#include "halfulp/Runtime/CacheFolder.h"

#include <gtest/gtest.h>

#include <optional>
#include <pwd.h>
#include <unistd.h>

namespace {
/// Sets a variable of the environment while it lives. Null unsets it.
class Variable {
public:
  Variable(const char *name, const char *value) : name(name) {
    if (const char *old = getenv(name))
      saved = old;
    set(value);
  }
  Variable(const Variable &) = delete;
  ~Variable() { set(saved ? saved->c_str() : nullptr); }

private:
  void set(const char *value) const {
    EXPECT_EQ(value ? setenv(name, value, /*replace=*/1) : unsetenv(name), 0);
  }

  const char *name;
  std::optional<std::string> saved;
};
} // namespace

static std::string findWith(const char *chosen, const char *cache,
                            const char *home) {
  Variable variables[] = {
      {"HALFULP_CACHE_DIR", chosen}, {"XDG_CACHE_HOME", cache}, {"HOME", home}};
  return halfulp::runtime::findCacheFolder();
}

TEST(CacheFolder, TakesTheFirstVariableThatIsSet) {
  EXPECT_EQ(findWith("chosen", "/cache", "/home"), "chosen");
  EXPECT_EQ(findWith("", "/cache", "/home"), "/cache/halfulp");
  EXPECT_EQ(findWith(nullptr, nullptr, "/home"), "/home/.cache/halfulp");
}

TEST(CacheFolder, IgnoresARelativeXdgCacheHome) {
  EXPECT_EQ(findWith(nullptr, "cache", "/home"), "/home/.cache/halfulp");
}

TEST(CacheFolder, LooksUpTheUserWithoutAHome) {
  const passwd *user = getpwuid(geteuid());
  std::string home = user ? user->pw_dir : "";
  std::string expected = home.starts_with('/') ? home + "/.cache/halfulp" : "";
  EXPECT_EQ(findWith(nullptr, nullptr, nullptr), expected);
  EXPECT_EQ(findWith(nullptr, nullptr, "relative"), expected);
}
