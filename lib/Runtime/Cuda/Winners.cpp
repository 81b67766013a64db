#include "Winners.h"

#include "Runtime/Hash.h"
#include "halfulp/Runtime/CacheFolder.h"

#include <bit>
#include <filesystem>
#include <fstream>
#include <sys/stat.h>
#include <unistd.h>

namespace halfulp::runtime::cuda {

/// A file has this, a space, and the winner's number.
static constexpr std::string_view kFormat = "halfulp-winner-1";

static std::string getFileName(Winners::Key key) {
  return std::string("/") + kCacheFilePrefix + "winner-" + std::to_string(key);
}

Winners::Key Winners::getKey(int64_t site, std::span<const int64_t> sizes) {
  constexpr int kKeptBits = 3;
  std::string text = std::to_string(site);
  for (uint64_t size : sizes) {
    int dropped = std::max<int>(std::bit_width(size), kKeptBits) - kKeptBits;
    text += " " + std::to_string(size >> dropped << dropped);
  }
  std::scoped_lock lock(mutex);
  if (!prefix)
    prefix = hash(gpu, hash(ptx));
  return hash(text, *prefix);
}

std::optional<int64_t> Winners::find(Key key, int64_t candidates) {
  std::scoped_lock lock(mutex);
  int64_t winner = -1;
  std::error_code ignored;
  if (auto found = known.find(key); found != known.end()) {
    winner = found->second;
  } else if (std::string folder = findCacheFolder();
             !folder.empty() && std::filesystem::is_regular_file(
                                    folder + getFileName(key), ignored)) {
    std::string format;
    std::ifstream file(folder + getFileName(key));
    if (!(file >> format >> winner) || format != kFormat)
      return std::nullopt;
  }
  if (winner < 0 || winner >= candidates)
    return std::nullopt;
  return known[key] = winner;
}

void Winners::add(Key key, int64_t winner) {
  std::scoped_lock lock(mutex);
  known[key] = winner;
  std::string folder = findCacheFolder();
  if (folder.empty())
    return;
  std::error_code ignored;
  // The folder also holds code, and so is its user's alone.
  if (std::filesystem::create_directories(folder, ignored))
    chmod(folder.c_str(), S_IRWXU);
  std::string path = folder + getFileName(key), draft = path + "-XXXXXX";
  int file = mkstemp(draft.data());
  if (file < 0)
    return;
  std::string text = std::string(kFormat) + " " + std::to_string(winner) + "\n";
  bool isWhole = write(file, text.data(), text.size()) == std::ssize(text);
  if (close(file) || !isWhole || rename(draft.c_str(), path.c_str()))
    unlink(draft.c_str());
}

} // namespace halfulp::runtime::cuda
