// Work on several threads, in the floating-point environment that N1 needs.

#ifndef HALFULP_LIB_RUNTIME_THREADS_H
#define HALFULP_LIB_RUNTIME_THREADS_H

#include <cfenv>
#include <cstdint>

namespace halfulp::runtime {

/// While it lives, this thread rounds to nearest and keeps subnormals, whatever
/// the caller has set (`torch.set_flush_denormal`, a -ffast-math library).
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

/// OpenMP's thread count: `OMP_NUM_THREADS`, `torch.set_num_threads`, or all.
int getDefaultThreads();

/// `thread` is below the count given to `forEachItem`.
using ItemFunction = void (*)(const void *closure, int64_t item, int thread);

/// Runs items [0, `items`) and waits for them. Each thread takes the next item
/// when it is free. A single item runs on the calling thread.
void forEachItem(int threads, int64_t items, ItemFunction function,
                 const void *closure);

template <typename Function>
void forEachItem(int threads, int64_t items, const Function &function) {
  auto call = [](const void *closure, int64_t item, int thread) {
    (*static_cast<const Function *>(closure))(item, thread);
  };
  forEachItem(threads, items, call, &function);
}

} // namespace halfulp::runtime

#endif // HALFULP_LIB_RUNTIME_THREADS_H
