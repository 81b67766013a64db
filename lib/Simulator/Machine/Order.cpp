#include "Order.h"

#include <algorithm>

namespace halfulp::simulator {

Order::Order(int warps, bool hasUnits)
    : warps(warps), agents(hasUnits ? 2 * warps : warps),
      clocks(warps, Clock(agents)) {}

std::optional<int> Order::addUnit() {
  if (agents >= kMaxAgents)
    return std::nullopt;
  for (Clock &clock : clocks)
    clock.push_back(0);
  return agents++;
}

void Order::restart() {
  now = horizon = 1;
  threads.clear();
  for (Clock &clock : clocks)
    std::ranges::fill(clock, 0);
}

void Order::raise(Clock &clock, int agent, uint64_t time) {
  clock.resize(std::max<size_t>(clock.size(), agent + 1));
  clock[agent] = std::max(clock[agent], time);
}

void Order::join(Clock &clock, const Clock &other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i)
    clock[i] = std::max(clock[i], other[i]);
}

void Order::synchronizeLanes(int warp, LaneMask lanes, LaneMask live) {
  ++now;
  if (lanes == live) {
    clocks[warp][warp] = now;
    return;
  }
  threads.resize(clocks.size() * kLanes);
  LaneClock known = {};
  forEachLane(lanes, [&](int lane) {
    for (int other = 0; other < kLanes; ++other)
      known[other] =
          std::max(known[other], threads[warp * kLanes + lane][other]);
    known[lane] = now;
  });
  forEachLane(lanes, [&](int lane) { threads[warp * kLanes + lane] = known; });
}

void Order::release(int warp, Clock &barrier) {
  join(barrier, clocks[warp]);
  barrier[warp] = ++now;
}

void Order::acquire(int warp, const Clock &barrier) {
  join(clocks[warp], barrier);
}

void Order::acquire(int warp, int unit, uint64_t time) {
  raise(clocks[warp], unit, time);
}

void Order::fence(int warp) {
  Clock &clock = clocks[warp];
  for (int writer = 0; writer < warps; ++writer)
    raise(clock, warps + writer, clock[writer]);
  clock[warps + warp] = ++now;
}

} // namespace halfulp::simulator
