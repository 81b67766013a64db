// Checks a launch against the limits, and runs it on the machine.

#include "../Machine/Launch.h"

#include "Device.h"
#include "Driver.h"
#include "Module.h"
#include "halfulp-c/Simulator.h"

#include <cstring>

using namespace halfulp::simulator;
using namespace halfulp::simulator::driver;

namespace {
/// A launch that waits in a stream or a graph.
struct PendingLaunch {
  Function function;
  Dim3 grid, block;
  uint32_t sharedBytes;
  std::vector<std::byte> parameters = {};

  void checkLimits() const;
  void checkClusters(uint32_t threads) const;
  void packParameters(void **values);
  void operator()() const;
  std::string explainPointers() const;
};
} // namespace

static std::string toString(const Dim3 &sizes) {
  return std::to_string(sizes[0]) + "x" + std::to_string(sizes[1]) + "x" +
         std::to_string(sizes[2]);
}

static void checkSizes(const char *what, const Dim3 &sizes,
                       const Dim3 &limits) {
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    require(sizes[axis] >= 1 && sizes[axis] <= limits[axis], "the ", what,
            " is ", sizes[axis], " along ", "xyz"[axis], "; it must be 1 to ",
            limits[axis]);
}

void PendingLaunch::checkLimits() const {
  const Kernel &kernel = function.kernel;
  checkSizes("grid", grid, kMaxGrid);
  checkSizes("block", block, kMaxBlock);
  if (kernel.requiredThreads && block != *kernel.requiredThreads)
    fail(Result::InvalidValue, kernel.name, " requires a block of ",
         toString(*kernel.requiredThreads), ", not ", toString(block));
  uint32_t threads = block[0] * block[1] * block[2];
  require(threads <= function.getMaxThreads(), kernel.name, " allows ",
          function.getMaxThreads(), " threads in a block, not ", threads);
  checkClusters(threads);
  require(sharedBytes <= function.maxDynamicSharedBytes, kernel.name,
          " is launched with ", sharedBytes,
          " bytes of dynamic shared memory; without opting in to more it has ",
          function.maxDynamicSharedBytes);
}

void PendingLaunch::checkClusters(uint32_t threads) const {
  // The machine's clocks have room for this many.
  constexpr uint64_t kMaxThreads = 2048;
  const Dim3 &cluster = function.kernel.cluster;
  uint64_t blocks = uint64_t{cluster[0]} * cluster[1] * cluster[2];
  for (size_t axis = 0; axis < cluster.size(); ++axis)
    if (!blocks || blocks > kMaxClusterBlocks || grid[axis] % cluster[axis])
      fail(Result::InvalidClusterSize, "a grid of ", toString(grid),
           " cannot have clusters of ", toString(cluster));
  if (blocks * threads > kMaxThreads)
    fail(Result::NotSupported, "the simulator takes at most ", kMaxThreads,
         " threads in a cluster");
}

void PendingLaunch::packParameters(void **values) {
  const Kernel &kernel = function.kernel;
  parameters.resize(kernel.parameterBytes);
  for (size_t index = 0; const Region &parameter : kernel.parameters) {
    require(values && values[index], "parameter ", index, " of ", kernel.name,
            " is missing");
    std::memcpy(&parameters[parameter.offset], values[index++],
                parameter.bytes);
  }
}

/// To the machine, memory that is out of reach is only a buffer of no bytes.
std::string PendingLaunch::explainPointers() const {
  std::string notes;
  for (const Region &parameter : function.kernel.parameters) {
    Address address = 0;
    if (parameter.bytes == sizeof address)
      std::memcpy(&address, &parameters[parameter.offset], sizeof address);
    if (const char *why =
            getDriver().memory.explainUnusable(address, function.context))
      notes += "\nnote: the buffer of " + parameter.name + " " + why;
  }
  return notes;
}

static Result getResult(FaultKind kind) {
  switch (kind) {
  case FaultKind::IllegalAddress:
    return Result::IllegalAddress;
  case FaultKind::MisalignedAddress:
    return Result::MisalignedAddress;
  case FaultKind::IllegalInstruction:
    return Result::IllegalInstruction;
  case FaultKind::Deadlock:
    return Result::LaunchTimeout;
  case FaultKind::Race:
  case FaultKind::Trap:
    return Result::LaunchFailed;
  }
  return Result::Unknown;
}

void PendingLaunch::operator()() const {
  Driver &driver = getDriver();
  const LoadedModule &module = *function.module;
  if (module.isUnloaded)
    fail(Result::LaunchFailed, "a graph launches ", function.kernel.name,
         ", whose module has been unloaded");
  Outcome outcome =
      run({.module = *module.ptx,
           .kernel = function.kernel,
           .buffers = driver.memory.getBuffers(function.context),
           .architecture = getDevice(function.context.device).architecture,
           .grid = grid,
           .block = block,
           .dynamicSharedBytes = sharedBytes,
           .parameters = parameters,
           .variables = module.variables,
           .seed = driver.seed,
           .measuresFootprint = driver.counts.keepsKernels,
           .skipsGroupProducts = driver.skipsGroupProducts});
  if (const std::optional<Fault> &fault = outcome.fault)
    fail(getResult(fault->kind), fault->message,
         fault->kind == FaultKind::IllegalAddress ? explainPointers() : "");
  driver.counts.addLaunch(module.ptx, function.kernel, outcome);
}

extern "C" {

Result cuLaunchKernel(Handle function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Handle handle,
                      void **parameters, void **extra) {
  return enter([&](Driver &driver) {
    Stream &stream = getCurrentStream(handle);
    PendingLaunch launch{*driver.functions.get(function),
                         {gridX, gridY, gridZ},
                         {blockX, blockY, blockZ},
                         sharedBytes};
    if (&launch.function.context != &stream.context)
      fail(Result::InvalidHandle, "the function belongs to another context");
    if (extra)
      fail(parameters ? Result::InvalidValue : Result::NotSupported,
           "the simulator takes parameters only through kernelParams");
    launch.checkLimits();
    launch.packParameters(parameters);
    stream.clock += driver.getDuration(launch.function.kernel.name);
    stream.submit({std::move(launch)});
  });
}

void halfulpSimulatorSetSeed(uint64_t seed) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  driver.seed = seed;
}

void halfulpSimulatorSkipGroupProducts(int skips) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  driver.skipsGroupProducts = skips;
}

} // extern "C"
