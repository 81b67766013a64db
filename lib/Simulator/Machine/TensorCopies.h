// The copies of the tensor memory accelerator, TMA.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_TENSORCOPIES_H
#define HALFULP_LIB_SIMULATOR_MACHINE_TENSORCOPIES_H

#include "Counters.h"
#include "RegisterFile.h"

namespace halfulp::simulator {

class SharedMemory;
class Warp;

/// A box of a tensor, on its way to or from shared memory.
struct TensorCopy {
  /// The part of a line of the box that is within the tensor.
  struct Run {
    std::byte *host;
    /// `start` counts from the start of the box.
    uint32_t start, bytes;
  };

  /// Fills the box, with zeros outside the tensor.
  void load(SharedMemory &shared) const;

  const Instruction *instruction;
  int thread;
  /// Where the box is in shared memory.
  uint32_t offset, bytes, swizzleBytes;
  std::vector<Run> runs;
};

/// The copies of a warp to global memory. Each lands at the wait that covers
/// it.
class TensorStores {
public:
  void start(Warp &warp, const Instruction &instruction, LaneMask lanes);
  void commit(LaneMask lanes);
  /// Lands all but the `recent` latest groups of each of `lanes`.
  void wait(Warp &warp, LaneMask lanes, uint32_t recent);
  /// Shared memory ends with its block, so no copy may be left.
  void checkEnded(const Warp &warp) const;

private:
  struct Store {
    TensorCopy copy;
    uint32_t group;
    uint64_t time;
  };

  void start(Warp &warp, const Instruction &instruction, int lane,
             Counters &counters);

  std::optional<int> unit;
  std::vector<Store> pending;
  /// The number of each lane's open group.
  Offsets groups = {};
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_TENSORCOPIES_H
