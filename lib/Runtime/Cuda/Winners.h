// What the searches among a library's kernels have found on one kind of GPU.

#ifndef HALFULP_LIB_RUNTIME_CUDA_WINNERS_H
#define HALFULP_LIB_RUNTIME_CUDA_WINNERS_H

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

namespace halfulp::runtime::cuda {

/// They are kept in memory, and each in a file of the cache. Any candidate
/// gives the right bits, so a file that is lost or wrong costs only time.
class Winners {
public:
  using Key = uint64_t;

  /// `ptx` must last until the last call of `getKey`.
  Winners(const char *ptx, std::string gpu) : ptx(ptx), gpu(std::move(gpu)) {}

  /// Sizes that differ by less than a quarter may share a key.
  Key getKey(int64_t site, std::span<const int64_t> sizes);
  std::optional<int64_t> find(Key key, int64_t candidates);
  void add(Key key, int64_t winner);

private:
  const char *ptx;
  std::string gpu;
  std::mutex mutex;
  /// Of the PTX and the GPU's name.
  std::optional<Key> prefix;
  std::map<Key, int64_t> known;
};

} // namespace halfulp::runtime::cuda

#endif // HALFULP_LIB_RUNTIME_CUDA_WINNERS_H
