#include "Threads.h"

#include <algorithm>
#include <chrono>
#include <pthread.h>
#include <unistd.h>

// GNU OpenMP is called directly. It is the pool that PyTorch uses, whereas
// clang's -fopenmp would bring a second one, and the two would spin against
// each other.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end();
int omp_get_max_threads();
int omp_get_thread_num();
int omp_pause_resource_all(int kind);
}
// NOLINTEND(readability-identifier-naming)

namespace halfulp::runtime {

/// Most waits are shorter than this, and waking a thread is slow.
static constexpr std::chrono::milliseconds kSpinTime{1};

/// The process in which this thread last ran a team.
static thread_local pid_t poolOwner = 0;

/// The child of a fork would wait for threads that its parent's pool had. So
/// the pool is given up first, and each process starts a new one when it must.
/// A pool that no team has tried may be inherited, and would never end.
[[gnu::constructor]] static void endPoolAtFork() {
  static constexpr int kPauseSoftly = 1;
  auto endPool = [] {
    if (poolOwner == getpid())
      omp_pause_resource_all(kPauseSoftly);
  };
  pthread_atfork(endPool, nullptr, nullptr);
}

int getDefaultThreads() { return std::min(omp_get_max_threads(), kMaxThreads); }

static void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

template <typename Condition>
void Team::waitUntil(Condition condition) {
  using Clock = std::chrono::steady_clock;
  for (auto end = Clock::now() + kSpinTime; Clock::now() < end; relax())
    if (condition())
      return;
  std::unique_lock lock(mutex);
  ++sleepers;
  changed.wait(lock, condition);
  --sleepers;
}

void Team::wakeSleepers() {
  if (!sleepers)
    return;
  std::scoped_lock lock(mutex);
  changed.notify_all();
}

void Team::takeItems(int thread) {
  int64_t finished = 0;
  for (int64_t left = untaken--; left > 0; left = untaken--, ++finished)
    job.function(job.closure, job.items - left, thread);
  if (finished && unfinished.fetch_sub(finished) == finished)
    wakeSleepers();
}

void Team::help() {
  DefaultFloatEnvironment environment;
  int thread = omp_get_thread_num();
  while (!stopping) {
    takeItems(thread);
    waitUntil([&] { return untaken > 0 || stopping; });
  }
}

void Team::run(Job next) {
  if (threads == 1 || next.items <= 1) {
    for (int64_t item = 0; item < next.items; ++item)
      next.function(next.closure, item, 0);
    return;
  }
  job = next;
  unfinished = next.items;
  untaken = next.items;
  if (!started)
    GOMP_parallel_start([](void *team) { static_cast<Team *>(team)->help(); },
                        this, threads);
  started = true;
  wakeSleepers();
  takeItems(0);
  waitUntil([&] { return unfinished == 0; });
}

Team::~Team() {
  if (!started)
    return;
  stopping = true;
  wakeSleepers();
  GOMP_parallel_end();
  poolOwner = getpid();
}

} // namespace halfulp::runtime
