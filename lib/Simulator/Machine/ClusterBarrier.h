// What joins the blocks of a cluster: their barrier, and their addresses.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_CLUSTERBARRIER_H
#define HALFULP_LIB_SIMULATOR_MACHINE_CLUSTERBARRIER_H

#include "Order.h"

namespace halfulp::simulator {

class Block;
class Cluster;
class Warp;

/// `barrier.cluster`. It counts whole warps, and any arrival releases.
class ClusterBarrier {
public:
  explicit ClusterBarrier(Cluster &cluster) : cluster(cluster) {}

  void reset(size_t warps);
  void arrive(Warp &warp, const Instruction &instruction);
  bool isOpenFor(const Warp &warp, const Instruction &instruction) const;
  void leave(Warp &warp);
  void noteExit(const Warp &warp);

private:
  enum State : uint8_t { Away, Arrived, Passed, Exited };
  void openIfComplete();

  Cluster &cluster;
  /// Of each warp.
  std::vector<State> states;
  Order::Clock gathered, published;
};

/// A place in the shared memory of some block of the cluster.
struct SharedPlace {
  /// Where `address` points for `lane`. It must have room for `bytes`, and be a
  /// multiple of `alignment`.
  static SharedPlace find(const Warp &warp, const Instruction &instruction,
                          const Operand &address, int lane, uint32_t bytes,
                          uint32_t alignment);
  /// The same place in the block `rank`, which must not have exited.
  SharedPlace inBlock(uint32_t rank, const Warp &warp,
                      const Instruction &instruction, int lane) const;

  Block &block;
  uint32_t offset;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_CLUSTERBARRIER_H
