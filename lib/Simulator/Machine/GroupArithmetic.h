// What a `wgmma` reads and computes.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_GROUPARITHMETIC_H
#define HALFULP_LIB_SIMULATOR_MACHINE_GROUPARITHMETIC_H

#include "Block.h"

namespace halfulp::simulator {

/// Runs `instruction` for the four warps from `firstWarp` on. Its reads of
/// shared memory get `stamp`.
void multiplyInGroup(Block &block, int firstWarp,
                     const Instruction &instruction, Stamp stamp);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_GROUPARITHMETIC_H
