// The named barriers of a block. They count whole warps.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_BARRIERS_H
#define HALFULP_LIB_SIMULATOR_MACHINE_BARRIERS_H

#include "Order.h"

namespace halfulp::simulator {

class Block;
class Warp;

class Barriers {
public:
  explicit Barriers(Block &block) : block(block) {}

  void reset(int warps);

  /// Without `threads`, the barrier is for all that have not exited. `ayes` is
  /// the warp's part of a reduction.
  void arrive(Warp &warp, const Instruction &instruction, uint32_t number,
              std::optional<uint32_t> threads, int ayes);
  void noteExit(const Warp &warp);

  /// How many times a barrier has opened.
  uint32_t getEpoch() const { return epoch; }
  /// Counts a barrier of another kind.
  void advanceEpoch() { ++epoch; }

  /// Reports that every warp waits at a barrier that cannot open.
  [[noreturn]] void failStuck() const;

private:
  /// A bit for each warp.
  using WarpMask = uint32_t;

  struct Barrier {
    /// What the first to arrive executed.
    const Instruction *instruction = nullptr;
    std::optional<uint32_t> threads;
    int arrivals = 0, ayes = 0, voters = 0;
    WarpMask waiting = 0;
    Order::Clock clock;

    void clear() {
      arrivals = ayes = voters = waiting = 0;
      clock.clear();
    }
  };

  int countNeeded(const Barrier &barrier) const;
  void openIfComplete(Barrier &barrier);

  Block &block;
  std::array<Barrier, 16> barriers;
  WarpMask live = 0;
  uint32_t epoch = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_BARRIERS_H
