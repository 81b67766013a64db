// The blocks that run together, which without clusters is one. A host thread
// uses it for cluster after cluster.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_CLUSTER_H
#define HALFULP_LIB_SIMULATOR_MACHINE_CLUSTER_H

#include "Block.h"
#include "ClusterBarrier.h"

#include <deque>

namespace halfulp::simulator {

class Schedule;

class Cluster {
public:
  Cluster(const Launch &launch, std::span<const Step> steps);
  Cluster(const Cluster &) = delete;

  /// Runs the cluster whose turn it is. Throws `Fault`, and is then of no use.
  void run(Schedule &schedule, uint64_t turn);

  Warp &getWarp(int agent) const { return *warps[agent]; }
  /// For a thread as `Order` numbers them.
  std::string describe(int thread) const;
  /// A new agent of `order`, which `instruction` of `warp` needs.
  int addUnit(const Warp &warp, const Instruction &instruction);

  /// Something has changed that may end another warp's spinning.
  void noteProgress();
  /// Something has changed that may make an instruction ready.
  void wake();

  const Launch &launch;
  const std::span<const Step> steps;
  Order order;
  std::deque<Block> blocks;
  ClusterBarrier barrier;

private:
  void start(uint64_t number);
  /// Lets a warp go on although none is ready, or reports the deadlock.
  void timeOut();

  std::vector<Warp *> warps;
  /// How often all have timed out, with nothing else happening.
  int timeouts = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_CLUSTER_H
