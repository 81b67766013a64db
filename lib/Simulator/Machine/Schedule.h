// The order in which host threads take the clusters of a launch.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_SCHEDULE_H
#define HALFULP_LIB_SIMULATOR_MACHINE_SCHEDULE_H

#include "Launch.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>

namespace halfulp::simulator {

/// SplitMix64.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t next() {
    uint64_t bits = state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  uint64_t below(uint64_t bound) { return __uint128_t{next()} * bound >> 64; }

private:
  uint64_t state;
};

/// Clusters take turns in a seeded order. The fault that counts is that of the
/// earliest turn, so it does not depend on the number of host threads.
class Schedule {
public:
  explicit Schedule(const Launch &launch);

  std::optional<uint64_t> startTurn();
  void endTurn(uint64_t turn, std::optional<Fault> fault);
  uint64_t getCluster(uint64_t turn) const;

  /// Whether an earlier turn has had a fault.
  bool isMoot(uint64_t turn) const { return turn > faultyTurn; }
  void waitForEarlierTurns(uint64_t turn);

  const std::optional<Fault> &getFault() const { return firstFault; }

private:
  uint64_t clusters, offset, stride;
  std::mutex mutex;
  std::condition_variable turnEnded;
  uint64_t nextTurn = 0;
  std::set<uint64_t> running;
  std::atomic<uint64_t> faultyTurn = UINT64_MAX;
  std::optional<Fault> firstFault;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_SCHEDULE_H
