// The simulated GPUs, and their limits.

#ifndef HALFULP_LIB_SIMULATOR_DRIVER_DEVICE_H
#define HALFULP_LIB_SIMULATOR_DRIVER_DEVICE_H

#include "../Ptx/Module.h"

namespace halfulp::simulator::driver {

inline constexpr uint32_t kMaxBlockThreads = 1024;
inline constexpr Dim3 kMaxBlock = {1024, 1024, 64};
inline constexpr Dim3 kMaxGrid = {0x7FFFFFFF, 65535, 65535};
inline constexpr uint32_t kMaxClusterBlocks = 8;
/// What a block may have without opting in, and of static shared memory.
inline constexpr uint32_t kDefaultSharedBytes = 48 << 10;

struct Device {
  const char *name;
  /// 89 for compute capability 8.9.
  int architecture;
  int multiprocessors;
  int multiprocessorThreads;
  /// What a block may have after opting in.
  uint32_t maxSharedBytes;
  uint64_t memoryBytes;
};

const Device &getDevice(int ordinal);

} // namespace halfulp::simulator::driver

#endif // HALFULP_LIB_SIMULATOR_DRIVER_DEVICE_H
