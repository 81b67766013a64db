// Which accesses within a cluster happen before which.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_ORDER_H
#define HALFULP_LIB_SIMULATOR_MACHINE_ORDER_H

#include "RegisterFile.h"

namespace halfulp::simulator {

inline constexpr int kMaxWarps = 32;

/// Vector clocks. Time advances at each synchronization, and goes on from one
/// cluster to the next, so nothing has to be cleared between them.
///
/// An *agent* is a warp, numbered within its cluster, or a unit that works for
/// warps asynchronously: the copies that end at one mbarrier, the stores of one
/// warp, the `wgmma`s of one warpgroup. Agent `a` has the threads from `32 a`.
class Order {
public:
  static constexpr int kMaxAgents = 256;
  /// For each agent, the time before which its accesses are known.
  using Clock = std::vector<uint64_t>;

  /// With `hasUnits`, a barrier of all threads no longer orders everything.
  Order(int warps, bool hasUnits);

  /// Nothing if there are too many.
  std::optional<int> addUnit();
  bool hasUnits() const { return agents > warps; }
  bool isUnit(int agent) const { return agent >= warps; }

  uint64_t getTime() const { return now; }
  /// Gives a time that is later than all so far.
  uint64_t advance() { return ++now; }
  /// All that is earlier than this happens before all that is to come.
  uint64_t getHorizon() const { return horizon; }

  /// Whether what `thread` did at `time` happens before what `observer`, a
  /// warp's thread, does now.
  bool isBefore(uint64_t time, int thread, int observer) const {
    int agent = thread / kLanes, warp = observer / kLanes;
    return time < horizon || (thread == observer && time <= now) ||
           time < clocks[warp][agent] ||
           (agent == warp && !threads.empty() &&
            time < threads[observer][thread % kLanes]);
  }
  /// Whether a proxy fence stands between the two as well.
  bool isFenced(uint64_t time, int thread, int observer) const {
    return time < horizon ||
           time < clocks[observer / kLanes][warps + thread / kLanes];
  }

  /// Starts time again. No earlier stamp or clock may be left.
  void restart();
  void synchronizeAll() { horizon = ++now; }
  void synchronizeLanes(int warp, LaneMask lanes, LaneMask live);
  /// Adds to `barrier` all that `warp` has done and knows.
  void release(int warp, Clock &barrier);
  void acquire(int warp, const Clock &barrier);
  /// Lets `warp` know what `unit` began before `time`.
  void acquire(int warp, int unit, uint64_t time);
  /// Shows the units all the writes that `warp` knows.
  void fence(int warp);

  /// Raises `clock` to `time` for `agent`.
  static void raise(Clock &clock, int agent, uint64_t time);
  static void join(Clock &clock, const Clock &other);

private:
  using LaneClock = std::array<uint64_t, kLanes>;

  /// After the warps come their fenced writes, as if those were agents.
  int warps, agents;
  uint64_t now = 1, horizon = 1;
  /// For each warp.
  std::vector<Clock> clocks;
  /// For each thread, once a part of some warp has synchronized.
  std::vector<LaneClock> threads;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_ORDER_H
