#include "Cluster.h"

#include <utility>

namespace halfulp::simulator {

static constexpr uint32_t kLeast = 24, kMost = 256, kGrain = 8;

Step RegisterPool::getStep() {
  auto isReady = [](Warp &warp, const Instruction &instruction, LaneMask) {
    const RegisterPool &pool = warp.block.pool;
    uint32_t owned = pool.owned[warp.index];
    uint32_t wanted = warp.registers.getBits(instruction.operands[0], 0);
    if (wanted < kLeast || wanted > kMost || wanted % kGrain ||
        (instruction.mode == Mode::Inc ? wanted < owned : wanted > owned))
      warp.fail(FaultKind::IllegalInstruction, instruction, 0,
                "it cannot go from " + std::to_string(owned) +
                    " registers to " + std::to_string(wanted));
    return wanted <= owned + pool.spare;
  };
  auto trade = [](Warp &warp, const Instruction &instruction, LaneMask) {
    RegisterPool &pool = warp.block.pool;
    uint32_t wanted = warp.registers.getBits(instruction.operands[0], 0);
    pool.spare += std::exchange(pool.owned[warp.index], wanted) - wanted;
    warp.block.cluster.wake();
  };
  return {Step::Aligned, trade, isReady};
}

} // namespace halfulp::simulator
