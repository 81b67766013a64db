// The barriers in a block's shared memory, which count arrivals and bytes.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_MBARRIERS_H
#define HALFULP_LIB_SIMULATOR_MACHINE_MBARRIERS_H

#include "ClusterBarrier.h"
#include "SharedMemory.h"
#include "TensorCopies.h"

#include <map>

namespace halfulp::simulator {

/// A phase ends when it has all its arrivals and all the bytes that they
/// announced. Its copies land only when a thread then looks at it, which is as
/// late as the program allows.
class Mbarriers {
public:
  explicit Mbarriers(Block &block) : block(block) {}

  static SharedPlace locate(const Warp &warp, const Instruction &instruction,
                            const Operand &address, int lane);

  // `lane` of `warp` executes each of these on the mbarrier at `offset`.
  void initialize(uint32_t offset, Warp &warp, const Instruction &instruction,
                  int lane);
  void invalidate(uint32_t offset, Warp &warp, const Instruction &instruction,
                  int lane);
  void arrive(uint32_t offset, Warp &warp, const Instruction &instruction,
              int lane);
  /// Whether the phase of the parity that `instruction` names has ended.
  bool test(uint32_t offset, Warp &warp, const Instruction &instruction,
            int lane, bool acquires);
  void addCopy(uint32_t offset, const TensorCopy &copy, Warp &warp, int lane);

  std::string explainWait(Warp &warp, const Instruction &instruction, int lane);
  /// Shared memory ends with its block, so no copy may be left.
  void checkEnded();

private:
  struct Mbarrier {
    Stamp made = {};
    /// The arrivals that each phase needs, and that this one still lacks.
    uint32_t count = 0, lacking = 0;
    uint32_t phase = 0;
    /// The bytes that were announced, and those of `copies`.
    uint64_t expected = 0, coming = 0;
    std::vector<TensorCopy> copies;
    std::optional<int> unit;
    /// What this phase will release, and what the earlier ones have.
    Order::Clock gathered, published;
  };

  Mbarrier &get(uint32_t offset, const Warp &warp,
                const Instruction &instruction, int lane);
  void write(uint32_t offset, uint64_t bits, Warp &warp,
             const Instruction &instruction, int lane);
  void checkBytes(const Mbarrier &barrier, const Warp &warp,
                  const Instruction &instruction, int lane) const;
  void endPhase(Mbarrier &barrier);

  Block &block;
  std::map<uint32_t, Mbarrier> barriers;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_MBARRIERS_H
