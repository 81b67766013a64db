// What each instruction does. A handler is chosen once, for the instruction's
// types and modifiers, and then runs whole warps.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_HANDLERS_H
#define HALFULP_LIB_SIMULATOR_MACHINE_HANDLERS_H

#include "RegisterFile.h"

namespace halfulp::simulator {

class Warp;

/// `lanes` is not empty. For an instruction that several lanes execute
/// together, it is those lanes.
using Handler = void (*)(Warp &, const Instruction &, LaneMask lanes);

/// Whether an instruction can run. If not, its lanes wait, and ask again after
/// `Cluster::wake`.
using Readiness = bool (*)(Warp &, const Instruction &, LaneMask lanes);

struct Step {
  enum Kind : uint8_t {
    /// Each lane acts alone.
    Plain,
    /// Waits for the lanes that its last operand names.
    Members,
    /// Waits for the whole warp.
    Aligned,
    // These have no handler.
    Branch,
    Exit,
    Barrier,
  };
  Kind kind = Plain;
  Handler handler = nullptr;
  /// Null if it is always ready. Not for `Members`.
  Readiness isReady = nullptr;
};

Step chooseStep(const Instruction &instruction);

// One for each family of opcodes, in a file of its name.
Handler chooseInteger(const Instruction &instruction);
Handler chooseBits(const Instruction &instruction);
Handler chooseFloat(const Instruction &instruction);
Handler chooseCompare(const Instruction &instruction);
Handler chooseMove(const Instruction &instruction);
Handler chooseConvert(const Instruction &instruction);
Handler chooseMemory(const Instruction &instruction);
Handler chooseExchange(const Instruction &instruction);
Handler chooseMatrix(const Instruction &instruction);
Step chooseMbarrier(const Instruction &instruction);
Step chooseTensorCopy(const Instruction &instruction);
Step chooseGroupProduct(const Instruction &instruction);
Step chooseCluster(const Instruction &instruction);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_HANDLERS_H
