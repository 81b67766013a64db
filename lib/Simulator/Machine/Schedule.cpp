#include "Schedule.h"

#include "Geometry.h"

#include <numeric>

namespace halfulp::simulator {

Schedule::Schedule(const Launch &launch) : clusters(countClusters(launch)) {
  Random random(launch.seed);
  offset = random.below(clusters);
  stride = random.below(clusters);
  while (std::gcd(stride, clusters) != 1)
    ++stride;
}

uint64_t Schedule::getCluster(uint64_t turn) const {
  return (__uint128_t{turn} * stride + offset) % clusters;
}

std::optional<uint64_t> Schedule::startTurn() {
  std::scoped_lock lock(mutex);
  if (nextTurn == clusters || firstFault)
    return std::nullopt;
  running.insert(nextTurn);
  return nextTurn++;
}

void Schedule::endTurn(uint64_t turn, std::optional<Fault> fault) {
  std::scoped_lock lock(mutex);
  running.erase(turn);
  if (fault && turn < faultyTurn) {
    faultyTurn = turn;
    firstFault = std::move(fault);
  }
  turnEnded.notify_all();
}

void Schedule::waitForEarlierTurns(uint64_t turn) {
  std::unique_lock lock(mutex);
  turnEnded.wait(lock, [&] { return *running.begin() == turn; });
}

} // namespace halfulp::simulator
