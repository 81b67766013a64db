// A block's warps and memory. A host thread uses one for block after block.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_BLOCK_H
#define HALFULP_LIB_SIMULATOR_MACHINE_BLOCK_H

#include "Barriers.h"
#include "Footprint.h"
#include "Geometry.h"
#include "GlobalRaces.h"
#include "Mbarriers.h"
#include "RegisterPool.h"
#include "Report.h"
#include "SharedMemory.h"
#include "Warp.h"

namespace halfulp::simulator {

class Cluster;

class Block {
public:
  Block(Cluster &cluster, int rank);
  Block(const Block &) = delete;

  /// Starts it afresh, as the block `number` of the grid.
  void start(uint64_t number);
  /// Throws `Fault` if `warp` leaves work behind.
  void noteExit(Warp &warp);
  bool hasExited() const { return !liveWarps; }

  /// Adds what all its runs have counted.
  void addCounters(std::span<Counters> totals) const;

  Warp &getWarp(int index) { return warps[index]; }
  uint32_t getPc(const Instruction &instruction) const {
    return &instruction - code.instructions.data();
  }
  Counters &getCounters(const Instruction &instruction) {
    return counters[getPc(instruction)];
  }
  /// That of lane 0, or of a unit, now.
  Stamp getStamp(const Warp &warp, uint32_t pc) const {
    return getStamp(warp.agent, pc);
  }
  Stamp getStamp(int agent, uint32_t pc) const {
    return Stamp::make(order.getTime(), pc, agent * kLanes);
  }
  GlobalLog::Recorder record(const Warp &warp, const Instruction &instruction,
                             uint32_t width);

  [[noreturn]] void fail(FaultKind kind, const Instruction &instruction,
                         int thread, const std::string &text,
                         const Instruction *other) const;

  Cluster &cluster;
  const int rank;
  const Launch &launch;
  const Code &code;
  const std::span<const Step> steps;
  Order &order;
  const Region dynamicShared;
  SharedMemory shared;
  std::vector<std::byte> local;
  Barriers barriers;
  Mbarriers mbarriers;
  std::array<WarpGroup, kMaxWarps / WarpGroup::kWarps> groups;
  RegisterPool pool;
  GlobalLog log;
  Footprint footprint;
  /// Of each instruction. It is apart from the counters to stay in the cache.
  std::vector<uint64_t> issues;

private:
  std::vector<Warp> warps;
  std::vector<Counters> counters;
  const bool logsGlobal;
  uint64_t number = 0;
  size_t liveWarps = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_BLOCK_H
