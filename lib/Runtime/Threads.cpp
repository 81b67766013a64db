#include "Threads.h"

#include <atomic>

// GNU OpenMP is called directly. It is the pool that PyTorch uses, whereas
// clang's -fopenmp would bring a second one, and the two would spin against
// each other.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads,
                   unsigned flags);
int omp_get_max_threads();
int omp_get_thread_num();
}
// NOLINTEND(readability-identifier-naming)

namespace halfulp::runtime {

namespace {
struct Work {
  ItemFunction function;
  const void *closure;
  int64_t items;
  /// On a cache line of its own, since every thread writes it.
  alignas(64) std::atomic<int64_t> next = 0;
};
} // namespace

static void takeItems(void *data) {
  Work &work = *static_cast<Work *>(data);
  DefaultFloatEnvironment environment;
  int thread = omp_get_thread_num();
  for (int64_t item;
       (item = work.next.fetch_add(1, std::memory_order_relaxed)) < work.items;)
    work.function(work.closure, item, thread);
}

int getDefaultThreads() { return omp_get_max_threads(); }

void forEachItem(int threads, int64_t items, ItemFunction function,
                 const void *closure) {
  if (threads == 1 || items <= 1) {
    for (int64_t item = 0; item < items; ++item)
      function(closure, item, 0);
    return;
  }
  // The whole team starts even for a few items: a smaller one would make
  // OpenMP end the other threads, and create them again for the next kernel.
  Work work{function, closure, items};
  GOMP_parallel(takeItems, &work, threads, 0);
}

} // namespace halfulp::runtime
