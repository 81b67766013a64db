#include "Cluster.h"

#include <algorithm>

namespace halfulp::simulator {

void ClusterBarrier::reset(size_t warps) {
  states.assign(warps, Away);
  gathered.clear();
  published.clear();
}

void ClusterBarrier::arrive(Warp &warp, const Instruction &instruction) {
  if (states[warp.agent] != Away)
    warp.fail(
        FaultKind::IllegalInstruction, instruction, 0,
        "it arrives at the cluster's barrier again, with no wait between");
  states[warp.agent] = Arrived;
  cluster.order.release(warp.agent, gathered);
  openIfComplete();
}

bool ClusterBarrier::isOpenFor(const Warp &warp,
                               const Instruction &instruction) const {
  if (states[warp.agent] == Away)
    warp.fail(FaultKind::Deadlock, instruction, 0,
              "it waits at the cluster's barrier, but has not arrived");
  return states[warp.agent] == Passed;
}

void ClusterBarrier::leave(Warp &warp) {
  states[warp.agent] = Away;
  cluster.order.acquire(warp.agent, published);
}

void ClusterBarrier::noteExit(const Warp &warp) {
  states[warp.agent] = Exited;
  if (!gathered.empty())
    openIfComplete();
}

void ClusterBarrier::openIfComplete() {
  if (std::ranges::any_of(
          states, [](State state) { return state == Away || state == Passed; }))
    return;
  std::ranges::replace(states, Arrived, Passed);
  Order::join(published, gathered);
  gathered.clear();
  for (Block &block : cluster.blocks)
    block.barriers.advanceEpoch();
  cluster.wake();
}

static constexpr uint32_t kOffsetMask = (1 << kRegionShift) - 1;

SharedPlace SharedPlace::find(const Warp &warp, const Instruction &instruction,
                              const Operand &address, int lane, uint32_t bytes,
                              uint32_t alignment) {
  uint32_t bits = warp.registers.getBits(address, lane) + address.displacement;
  uint32_t region = bits >> kRegionShift;
  SharedPlace place{warp.block, bits & kOffsetMask};
  if (!region || place.offset + bytes > warp.block.shared.getSize())
    warp.fail(FaultKind::IllegalAddress, instruction, lane,
              std::to_string(bytes) + " bytes at " + toHex(bits) +
                  " are outside shared memory");
  if (place.offset % alignment)
    warp.fail(FaultKind::MisalignedAddress, instruction, lane,
              "the offset " + std::to_string(place.offset) +
                  " in shared memory is not a multiple of " +
                  std::to_string(alignment));
  return region < kFirstPeerRegion ? place
                                   : place.inBlock(region - kFirstPeerRegion,
                                                   warp, instruction, lane);
}

SharedPlace SharedPlace::inBlock(uint32_t rank, const Warp &warp,
                                 const Instruction &instruction,
                                 int lane) const {
  std::deque<Block> &blocks = block.cluster.blocks;
  if (rank >= blocks.size() || blocks[rank].hasExited())
    warp.fail(FaultKind::IllegalAddress, instruction, lane,
              "block " + std::to_string(rank) + " of its cluster " +
                  (rank < blocks.size() ? "has exited" : "does not exist"));
  return {blocks[rank], offset};
}

static void mapAddress(Warp &warp, const Instruction &instruction,
                       LaneMask lanes) {
  // Only a use tells whether the block exists.
  constexpr uint64_t kMaxRank = 32;
  const std::vector<Operand> &operands = instruction.operands;
  forEachLane(lanes, [&](int lane) {
    uint64_t rank =
        std::min(warp.registers.getBits(operands[2], lane), kMaxRank);
    warp.registers.setBits(
        operands[0], lane,
        (kFirstPeerRegion + rank) << kRegionShift |
            (warp.registers.getBits(operands[1], lane) & kOffsetMask));
  });
}

Step chooseCluster(const Instruction &instruction) {
  if (instruction.opcode == Opcode::MapAddress)
    return {Step::Plain, mapAddress};
  if (instruction.opcode == Opcode::ClusterArrive)
    return {Step::Aligned, [](Warp &warp, const Instruction &at, LaneMask) {
              warp.block.cluster.barrier.arrive(warp, at);
            }};
  return {Step::Aligned,
          [](Warp &warp, const Instruction &, LaneMask) {
            warp.block.cluster.barrier.leave(warp);
          },
          [](Warp &warp, const Instruction &at, LaneMask) {
            return warp.block.cluster.barrier.isOpenFor(warp, at);
          }};
}

} // namespace halfulp::simulator
