// `wgmma`, the product of a warpgroup. It is computed when the fourth warp
// reaches it. Until a wait covers it, its factors in shared memory count as
// being read, and its sums may only be moved.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_GROUPPRODUCTS_H
#define HALFULP_LIB_SIMULATOR_MACHINE_GROUPPRODUCTS_H

#include "RegisterFile.h"

#include <deque>

namespace halfulp::simulator {

class Warp;

/// Four warps that multiply together.
struct WarpGroup {
  static constexpr int kWarps = 4;

  std::optional<int> unit;
  /// The `wgmma` at which warps wait, and a bit for each of them.
  const Instruction *instruction = nullptr;
  uint32_t waiting = 0;
  /// A bit for each warp that has yet to go on from the last one.
  uint32_t leaving = 0;
};

/// The `wgmma`s of one warp that no wait has covered. Their groups are numbered
/// from 1.
class PendingProducts {
public:
  void reset();
  bool areInFlight() const { return latest > ended; }

  void fence() { isFenced = true; }
  /// `instruction` began before `time`.
  void add(const Warp &warp, const Instruction &instruction, uint64_t time);
  void commit() { times.push_back(latestTime); }
  /// Ends all but the `recent` latest groups.
  void wait(Warp &warp, uint32_t recent);

  /// Must see each instruction while some are in flight.
  void watch(const Warp &warp, const Instruction &instruction, LaneMask lanes);

private:
  struct Writer {
    uint64_t group = 0;
    const Instruction *instruction = nullptr;
  };

  bool isFenced = false;
  /// The last group that has a product, and the last that has ended.
  uint64_t latest = 0, ended = 0;
  uint64_t latestTime = 0;
  /// For each committed group that has not ended.
  std::deque<uint64_t> times;
  /// For each row of registers.
  std::vector<Writer> writers;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_GROUPPRODUCTS_H
