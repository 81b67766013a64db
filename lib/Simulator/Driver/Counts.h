// The sums of the counters over launches.

#ifndef HALFULP_LIB_SIMULATOR_DRIVER_COUNTS_H
#define HALFULP_LIB_SIMULATOR_DRIVER_COUNTS_H

#include "../Machine/Launch.h"

namespace halfulp::simulator::driver {

struct Counts {
  struct OfKernel {
    std::shared_ptr<const Module> module;
    const Kernel *kernel = nullptr;
    uint64_t launches = 0, footprintBytes = 0;
    /// One for each instruction.
    std::vector<Counters> counters = {};
  };

  void addLaunch(const std::shared_ptr<const Module> &module,
                 const Kernel &kernel, const Outcome &outcome);

  /// The calls in which hardware makes the host wait for the device, or may.
  uint64_t hostSynchronizations = 0;
  uint64_t graphLaunches = 0;
  /// In the order of their first launches. They keep their modules in memory,
  /// so they are kept only once a reset has shown that they are wanted.
  std::vector<OfKernel> kernels;
  bool keepsKernels = false;
};

} // namespace halfulp::simulator::driver

#endif // HALFULP_LIB_SIMULATOR_DRIVER_COUNTS_H
