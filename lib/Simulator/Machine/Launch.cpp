#include "Cluster.h"
#include "Schedule.h"

#include <algorithm>
#include <cfenv>
#include <new>

// GNU OpenMP is called directly, to share PyTorch's pool of threads.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads,
                   unsigned flags);
int omp_get_max_threads();
int omp_get_thread_num();
}
// NOLINTEND(readability-identifier-naming)

namespace halfulp::simulator {

namespace {
struct Job {
  Schedule schedule;
  /// One for each host thread.
  std::vector<std::unique_ptr<Cluster>> clusters;
  std::atomic<bool> isOutOfMemory = false;
};
} // namespace

static void takeTurns(Schedule &schedule, Cluster &cluster) {
  while (std::optional<uint64_t> turn = schedule.startTurn()) {
    try {
      cluster.run(schedule, *turn);
      schedule.endTurn(*turn, std::nullopt);
    } catch (Fault &fault) {
      schedule.endTurn(*turn, std::move(fault));
    } catch (const std::bad_alloc &) {
      // A fault with no message stops the later turns.
      schedule.endTurn(*turn, Fault{});
      throw;
    }
  }
}

static void work(void *data) {
  auto &[schedule, clusters, isOutOfMemory] = *static_cast<Job *>(data);
  // The caller may have asked its own code to flush subnormals.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  // No exception may leave an OpenMP thread.
  try {
    takeTurns(schedule, *clusters[omp_get_thread_num()]);
  } catch (const std::bad_alloc &) {
    isOutOfMemory = true;
  }
  std::fesetenv(&callers);
}

Outcome run(const Launch &launch) {
  std::vector<Step> steps;
  for (const Instruction &instruction : launch.kernel.code->instructions)
    steps.push_back(chooseStep(instruction));

  Job job{Schedule(launch), {}};
  uint64_t threads = std::min<uint64_t>(
      launch.hostThreads ? launch.hostThreads : omp_get_max_threads(),
      countClusters(launch));
  while (job.clusters.size() < threads)
    job.clusters.push_back(std::make_unique<Cluster>(launch, steps));
  GOMP_parallel(work, &job, threads, 0);
  // One with no message only stood for a lack of memory.
  if (const auto &fault = job.schedule.getFault();
      fault && !fault->message.empty())
    return {fault, {}};
  if (job.isOutOfMemory)
    throw std::bad_alloc();

  std::vector<Counters> counters(steps.size());
  std::vector<const GlobalLog *> logs;
  Footprint footprint;
  for (const std::unique_ptr<Cluster> &cluster : job.clusters) {
    for (const Block &block : cluster->blocks) {
      block.addCounters(counters);
      logs.push_back(&block.log);
      footprint.add(block.footprint);
    }
  }
  return {findGlobalRace(launch, logs), std::move(counters),
          footprint.countBytes()};
}

} // namespace halfulp::simulator
