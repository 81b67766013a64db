// Times the ways to run a kernel, on the call's own tensors and stream.

#ifndef HALFULP_LIB_RUNTIME_CUDA_SEARCH_H
#define HALFULP_LIB_RUNTIME_CUDA_SEARCH_H

#include "Module.h"

namespace halfulp::runtime::cuda {

/// The candidates run in rounds, with an event between each two. The first
/// round loads their code and does not count. The host then waits, and a last
/// run is the winner's.
class Search {
public:
  Search(Module &module, Stream stream) : module(module), stream(stream) {}
  Search(const Search &) = delete;
  ~Search() { forgetEvents(); }

  /// These do what `beginSearch` and `nextCandidate` of `abi::Context` say.
  Result<int64_t> begin(int64_t site, int64_t candidates, int64_t guess,
                        std::span<const int64_t> sizes);
  Result<int64_t> next();

private:
  Result<int64_t> findFastest() const;
  void forgetEvents();

  Module &module;
  Stream stream;
  Winners::Key key = 0;
  int64_t count = 0;
  std::optional<int64_t> winner;
  std::vector<EventHandle> events;
};

} // namespace halfulp::runtime::cuda

#endif // HALFULP_LIB_RUNTIME_CUDA_SEARCH_H
