// The words of a fault.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_REPORT_H
#define HALFULP_LIB_SIMULATOR_MACHINE_REPORT_H

#include "../Ptx/Code.h"
#include "Launch.h"

namespace halfulp::simulator {

std::string toHex(uint64_t value);
std::string describeThread(const Launch &launch, int thread);
std::string describeBlock(const Launch &launch, uint64_t block);

/// `other` is a second instruction that `text` speaks of.
Fault makeFault(const Launch &launch, FaultKind kind,
                const Instruction &instruction, uint64_t block, int thread,
                const std::string &text, const Instruction *other);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_REPORT_H
