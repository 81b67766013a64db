// What `libhalfulp-simulator.so` offers beyond the CUDA driver API, for which
// it stands in. Look these up with `dlsym`: a real driver has none of them.
//
// Every function may be called from any thread. An `int` result is a
// `CUresult`, a device address a `CUdeviceptr` and a stream a `CUstream`.

#ifndef HALFULP_C_SIMULATOR_H
#define HALFULP_C_SIMULATOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Why the calling thread's latest failed driver call failed; for a kernel's
/// fault, with the PTX line. It lasts until another call fails on this thread.
const char *halfulpSimulatorGetLastError(void);

/// Lets the current context work again after a kernel's fault, which on
/// hardware ends it for good. Work that was waiting is dropped.
int halfulpSimulatorRecover(void);

/// Makes `bytes` bytes at `memory` a buffer of their own: an access through
/// `*view` must stay inside them. In the order of `stream`, they are filled
/// with NaN and earlier views of any of them end, except those that `memory`
/// itself came from. A view also ends when its allocation is freed. It may be
/// captured in a graph.
int halfulpSimulatorCarve(unsigned long long *view, unsigned long long memory,
                          size_t bytes, void *stream);

/// Chooses the order in which later launches run their warps.
void halfulpSimulatorSetSeed(uint64_t seed);

/// While this is not 0, each `wgmma` adds nothing and reads nothing. Results
/// are then wrong, and a large step can be counted in minutes.
void halfulpSimulatorSkipGroupProducts(int skips);

/// Lets a test make up times: events then say that a launch of a kernel whose
/// name starts with `kernels` takes `milliseconds`. The longest such start
/// counts. Null forgets them all, and events refuse to tell times again.
void halfulpSimulatorSetDuration(const char *kernels, float milliseconds);

/// One counter's sum over the work that has run since the last reset. Later
/// versions may add counters, and members to the end of this.
typedef struct HalfulpSimulatorCount {
  /// The text of the kernel's module, and the kernel's name. Both are null for
  /// a counter of the driver's own.
  const char *ptx, *kernel;
  /// The PTX line, counted from 1; 0 for a counter of whole launches.
  uint32_t line;
  const char *counter;
  uint64_t value;
} HalfulpSimulatorCount;

/// Calls `visit` for each count that is not zero. `visit` must not call the
/// driver, and the count lasts only until it returns.
void halfulpSimulatorVisitCounts(void (*visit)(void *userData,
                                               const HalfulpSimulatorCount *),
                                 void *userData);

/// Kernels are counted from the first call of this on. `live_allocations` and
/// `live_modules` are not sums, and stay as they are.
void halfulpSimulatorResetCounts(void);

#ifdef __cplusplus
}
#endif

#endif // HALFULP_C_SIMULATOR_H
