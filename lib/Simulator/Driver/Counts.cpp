#include "Counts.h"

#include "Driver.h"
#include "halfulp-c/Simulator.h"

using namespace halfulp::simulator;
using namespace halfulp::simulator::driver;

namespace {
struct NamedCounter {
  const char *name;
  uint64_t Counters::*field;
  bool onlyInMainLoops = false;
};
} // namespace

static constexpr NamedCounter kCounters[] = {
    {"warp_instructions", &Counters::warpInstructions},
    {"tensor_core_instructions", &Counters::tensorCoreInstructions},
    {"tensor_core_multiply_adds", &Counters::tensorCoreMultiplyAdds},
    {"global_bytes_read", &Counters::globalBytesRead},
    {"global_bytes_written", &Counters::globalBytesWritten},
    {"global_sectors_read", &Counters::globalSectorsRead},
    {"global_sectors_written", &Counters::globalSectorsWritten},
    {"shared_wavefronts", &Counters::sharedWavefronts},
    {"bank_conflicts", &Counters::bankConflicts},
    {"main_loop_warp_instructions", &Counters::warpInstructions, true},
    {"main_loop_bank_conflicts", &Counters::bankConflicts, true},
};

void Counts::addLaunch(const std::shared_ptr<const Module> &module,
                       const Kernel &kernel, const Outcome &outcome) {
  if (!keepsKernels)
    return;
  auto sums = std::ranges::find(kernels, &kernel, &OfKernel::kernel);
  if (sums == kernels.end())
    sums = kernels.insert(sums, {module, &kernel});
  ++sums->launches;
  sums->footprintBytes += outcome.footprintBytes;
  const std::vector<Counters> &counters = outcome.counters;
  sums->counters.resize(counters.size());
  for (size_t index = 0; index < counters.size(); ++index)
    sums->counters[index] += counters[index];
}

extern "C" {

void halfulpSimulatorVisitCounts(void (*visit)(void *,
                                               const HalfulpSimulatorCount *),
                                 void *userData) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  const char *ptx = nullptr, *kernel = nullptr;
  auto report = [&](uint32_t line, const char *name, uint64_t value) {
    HalfulpSimulatorCount count{ptx, kernel, line, name, value};
    if (value)
      visit(userData, &count);
  };

  report(0, "host_synchronizations", driver.counts.hostSynchronizations);
  report(0, "graph_launches", driver.counts.graphLaunches);
  report(0, "live_allocations", driver.memory.getAllocationCount());
  report(0, "live_modules", driver.modules.size());
  for (const Counts::OfKernel &sums : driver.counts.kernels) {
    ptx = sums.module->text.c_str();
    kernel = sums.kernel->name.c_str();
    report(0, "launches", sums.launches);
    report(0, "distinct_global_bytes", sums.footprintBytes);
    for (size_t index = 0; index < sums.counters.size(); ++index) {
      Position position = sums.kernel->positions[index];
      for (const NamedCounter &counter : kCounters)
        if (position.inMainLoop || !counter.onlyInMainLoops)
          report(position.line, counter.name,
                 sums.counters[index].*counter.field);
    }
  }
}

void halfulpSimulatorResetCounts() {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  driver.counts = {};
  driver.counts.keepsKernels = true;
}

} // extern "C"
