// Runs one launch of a kernel.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_LAUNCH_H
#define HALFULP_LIB_SIMULATOR_MACHINE_LAUNCH_H

#include "../Ptx/Module.h"
#include "Buffers.h"
#include "Counters.h"

#include <span>

namespace halfulp::simulator {

/// The caller has checked the sizes against the device's and the kernel's
/// limits.
struct Launch {
  const Module &module;
  const Kernel &kernel;
  const Buffers &buffers;
  /// The device's compute capability, 80, 89 or 90, which decides how its
  /// matrix unit rounds.
  int architecture = 80;
  Dim3 grid = {1, 1, 1}, block = {1, 1, 1};
  uint32_t dynamicSharedBytes = 0;
  /// `Kernel::parameterBytes` of them.
  std::span<const std::byte> parameters = {};
  /// The device address of each of `Module::variables`.
  std::span<const uint64_t> variables = {};
  /// Decides the order of blocks and warps.
  uint64_t seed = 0;
  /// Zero for OpenMP's default.
  int hostThreads = 0;
  /// A block that issues more warp instructions is taken never to end.
  uint64_t maxBlockInstructions = uint64_t{1} << 29;
  bool measuresFootprint = false;
  /// Makes each `wgmma` give zeros, for a launch that is only counted.
  bool skipsGroupProducts = false;
};

enum class FaultKind {
  IllegalAddress,
  MisalignedAddress,
  /// An instruction used as the manual forbids.
  IllegalInstruction,
  /// Also a missing wait for an asynchronous copy.
  Race,
  /// Also an endless loop.
  Deadlock,
  Trap,
};

struct Fault {
  FaultKind kind;
  uint32_t line = 0;
  /// Complete, with the kernel, block and thread, and the PTX line and text.
  std::string message;
};

struct Outcome {
  /// That of the first block, in the seed's order, to have one.
  std::optional<Fault> fault;
  /// Without a fault, one for each of `Kernel::positions`.
  std::vector<Counters> counters;
  /// The bytes of the distinct sectors that it touched, if those were measured.
  uint64_t footprintBytes = 0;
};

Outcome run(const Launch &launch);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_LAUNCH_H
