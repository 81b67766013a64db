// What the simulator counts.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_COUNTERS_H
#define HALFULP_LIB_SIMULATOR_MACHINE_COUNTERS_H

#include <cstdint>

namespace halfulp::simulator {

struct Counters {
  /// Once for each time that a warp, or a diverged part of one, issues one.
  uint64_t warpInstructions = 0;
  uint64_t tensorCoreInstructions = 0, tensorCoreMultiplyAdds = 0;
  /// What threads ask for: a byte that two threads read counts twice.
  uint64_t globalBytesRead = 0, globalBytesWritten = 0;
  /// The distinct aligned 32 bytes that each warp instruction touches.
  uint64_t globalSectorsRead = 0, globalSectorsWritten = 0;
  /// Passes through the banks of shared memory.
  uint64_t sharedWavefronts = 0;
  /// The wavefronts beyond what accesses of that width need at best.
  uint64_t bankConflicts = 0;

  Counters &operator+=(const Counters &other) {
    warpInstructions += other.warpInstructions;
    tensorCoreInstructions += other.tensorCoreInstructions;
    tensorCoreMultiplyAdds += other.tensorCoreMultiplyAdds;
    globalBytesRead += other.globalBytesRead;
    globalBytesWritten += other.globalBytesWritten;
    globalSectorsRead += other.globalSectorsRead;
    globalSectorsWritten += other.globalSectorsWritten;
    sharedWavefronts += other.sharedWavefronts;
    bankConflicts += other.bankConflicts;
    return *this;
  }
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_COUNTERS_H
