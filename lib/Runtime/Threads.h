// Work on several threads, in the floating-point environment that N1 needs.

#ifndef HALFULP_LIB_RUNTIME_THREADS_H
#define HALFULP_LIB_RUNTIME_THREADS_H

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <cstdint>
#include <mutex>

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

/// More threads than this is a mistake, and OpenMP aborts if it runs out.
inline constexpr int kMaxThreads = 1024;

/// OpenMP's thread count, up to that limit: `OMP_NUM_THREADS`,
/// `torch.set_num_threads`, or all.
int getDefaultThreads();

/// OpenMP's threads, borrowed for a sequence of kernels.
///
/// A parallel region for each kernel would end in a barrier, where all wait for
/// any thread that has lost its core to another process. So a team is one
/// region, and a kernel is over when its items are, whoever ran them.
class Team {
public:
  /// The other threads start with the first kernel that has several items.
  explicit Team(int threads) : threads(threads) {}
  Team(const Team &) = delete;
  ~Team();

  /// Calls `function(item, thread)` for items [0, `items`), and waits for them.
  /// Each thread takes the next item when it is free; the caller is thread 0.
  template <typename Function>
  void forEachItem(int64_t items, const Function &function) {
    auto call = [](const void *closure, int64_t item, int thread) {
      (*static_cast<const Function *>(closure))(item, thread);
    };
    run({call, &function, items});
  }

private:
  struct Job {
    void (*function)(const void *closure, int64_t item, int thread);
    const void *closure;
    int64_t items;
  };

  void run(Job next);
  void help();
  void takeItems(int thread);
  template <typename Condition>
  void waitUntil(Condition condition);
  void wakeSleepers();

  int threads;
  bool started = false;
  /// A thread may read this only while an item that it took is unfinished.
  Job job{};
  std::atomic<int64_t> untaken = 0, unfinished = 0;
  std::atomic<bool> stopping = false;

  std::atomic<int> sleepers = 0;
  std::mutex mutex;
  std::condition_variable changed;
};

} // namespace halfulp::runtime

#endif // HALFULP_LIB_RUNTIME_THREADS_H
