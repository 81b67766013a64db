// What generated code and the runtime agree on. A compiled library imports
// nothing from the runtime: it calls it through the table that it is handed.

#ifndef HALFULP_RUNTIME_ABI_H
#define HALFULP_RUNTIME_ABI_H

#include <cstdint>

namespace halfulp::abi {

/// Grows when a service is appended to `Context`. Nothing else here may change,
/// since libraries from `kOldestVersion` on must keep running.
inline constexpr int32_t kVersion = 2, kOldestVersion = 2;

/// The `Entry` of the module's n-th public function is this name followed by n.
inline constexpr const char *kEntryPrefix = "halfulp_entry_";

/// A `char[]` of the messages of the library's checks, each ended by a zero
/// byte, the last by two. Fault `n` has the n-th message, counted from 1.
inline constexpr const char *kFaultsSymbol = "halfulp_faults";

/// In a library for a GPU, a `char[]` of PTX ended by a zero byte.
inline constexpr const char *kPtxSymbol = "halfulp_ptx";

/// The alignment of the memory that `workspace`, `scratch` and `parallelFor`
/// hand out.
inline constexpr int64_t kAlignment = 256;

/// On a GPU, every tensor starts at a multiple of this.
inline constexpr int64_t kDeviceAlignment = 16;

/// A tensor is dense, row-major and aligned to its element, with one byte for
/// an i1. `data` of a scalar argument is a host address; an index is an int64.
struct Argument {
  const void *data;
  const int64_t *sizes;
};

/// A tensor map for Hopper's TMA, which a kernel takes by value.
inline constexpr int64_t kTensorMapBytes = 128, kTensorMapAlignment = 64;

/// One of a tensor map's dimensions. The first is consecutive in memory.
struct MapDimension {
  int64_t size, strideBytes;
  /// How much of it one copy takes.
  int64_t box;
};

/// One work item of a CPU kernel. `scratch` belongs to the calling thread.
using CpuTask = void (*)(const void *arguments, int64_t item, void *scratch);

/// What an `Entry` returns, unless it returns the number of a failed check.
enum Status : int32_t {
  kSuccess = 0,
  /// A service failed, and the runtime knows why.
  kServiceFailed = -1,
};

/// The services of one call. Every member is eight bytes wide.
struct Context {
  /// Memory for result `index`, on the host if it is a scalar; null on failure
  /// and only then, even for an empty tensor. Called once for each result.
  void *(*allocateResult)(Context *, int64_t index, const int64_t *sizes);

  /// Memory that lasts until the call returns; null on failure and only then.
  /// Called at most once.
  void *(*workspace)(Context *, int64_t bytes);

  /// Device memory for the launches of one kernel; null on failure and only
  /// then. It lasts until the next call of this.
  void *(*scratch)(Context *, int64_t bytes);

  /// Starts the life of a buffer within the workspace or the scratch, and gives
  /// the address by which to reach it. That is `memory`, except that the
  /// simulator gives one that it can check against these bounds.
  void *(*carve)(Context *, void *memory, int64_t bytes);

  /// Runs items [0, `items`) on any threads, in any order, and waits for them.
  Status (*parallelFor)(Context *, CpuTask task, const void *arguments,
                        int64_t items, int64_t scratchBytes);

  /// Enqueues the kernel `name` of the library's PTX on a one-dimensional grid.
  /// `parameters` points to each parameter. No blocks is no work.
  Status (*launch)(Context *, const char *name, int64_t blocks,
                   int64_t threadsPerBlock, int64_t sharedBytes,
                   void **parameters);

  /// A word on the device, zero at first, where a kernel stores the number of
  /// a check that failed.
  int32_t *fault;

  /// How many threads `parallelFor` uses, or the GPU's multiprocessors. It
  /// decides tiles and splits, never bits.
  int64_t threads;

  /// Writes a tensor map, swizzled by the bytes of its box's lines. That of an
  /// empty tensor must not be used. If this fails, so does the next `launch`.
  void (*describeTensor)(Context *, void *map, void *data, int64_t elementBytes,
                         int64_t rank, const MapDimension *dimensions);

  /// Starts to choose among `candidates` ways to run a kernel, which all give
  /// the same bits. `site` and `count` `sizes` tell it from other choices.
  /// Gives how many runs to make. `guess` serves where none can be timed.
  int64_t (*beginSearch)(Context *, int64_t site, int64_t candidates,
                         int64_t guess, int64_t count, const int64_t *sizes);
  /// The candidate for the next of those runs. If either of these fails, so
  /// does the next `launch`.
  int64_t (*nextCandidate)(Context *);
};

/// Runs a function. The runtime has checked the arguments' types, ranks and
/// static sizes against the signature.
using Entry = int32_t (*)(Context *, const Argument *arguments);

} // namespace halfulp::abi

#endif // HALFULP_RUNTIME_ABI_H
