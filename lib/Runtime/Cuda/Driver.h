// The CUDA driver API, as far as the runtime uses it. It is found by `dlopen`,
// so that Halfulp builds and loads where there is no CUDA. A test holds every
// declaration here against cuda.h.

#ifndef HALFULP_LIB_RUNTIME_CUDA_DRIVER_H
#define HALFULP_LIB_RUNTIME_CUDA_DRIVER_H

#include "halfulp-c/Simulator.h"
#include "halfulp/Runtime/Error.h"

#include <sys/types.h>

// The tags are cuda.h's, so that the handles have the types that it gives them.
// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUmod_st;
struct CUstream_st;
struct CUtensorMap_st;
// NOLINTEND(readability-identifier-naming)

namespace halfulp::runtime::cuda {

using Address = unsigned long long;
using ContextHandle = CUctx_st *;
/// Unlike a handle, it is never reused for a later context.
using ContextId = unsigned long long;
using EventHandle = CUevent_st *;
using FunctionHandle = CUfunc_st *;
using ModuleHandle = CUmod_st *;
using Stream = CUstream_st *;

enum Code : unsigned {
  kSuccess = 0,
  kOutOfMemory = 2,
  kNoDevice = 100,
  kUnsupportedPtxVersion = 222,
  kNotSupported = 801,
};
enum DeviceAttribute : unsigned {
  kMultiprocessorCount = 16,
  kComputeCapabilityMajor = 75,
  kComputeCapabilityMinor = 76,
};
enum FunctionAttribute : unsigned { kMaxDynamicSharedBytes = 8 };
enum JitOption : unsigned { kJitErrorLog = 5, kJitErrorLogBytes = 6 };
enum CaptureMode : unsigned { kCaptureRelaxed = 2 };
enum CaptureStatus : unsigned { kNotCapturing = 0 };
enum MapType : unsigned { kMapBytes = 0, kMapHalves = 1 };
enum MapInterleave : unsigned { kNoInterleave = 0 };
enum MapSwizzle : unsigned { kSwizzle32 = 1, kSwizzle64 = 2, kSwizzle128 = 3 };
enum MapPromotion : unsigned { kPromote128 = 2 };
enum MapFill : unsigned { kFillZeros = 0 };
inline constexpr unsigned kRegisterDeviceMap = 2;
inline constexpr unsigned kStreamNonBlocking = 1;
/// The null, legacy and per-thread streams are the handles up to this one.
inline constexpr uintptr_t kLastDefaultStream = 2;

/// `X(name, suffix of the symbol, parameters...)`. Each returns a `Code`.
#define HALFULP_CUDA_FUNCTIONS(X)                                              \
  X(cuInit, , unsigned)                                                        \
  X(cuDriverGetVersion, , int *)                                               \
  X(cuGetErrorName, , Code, const char **)                                     \
  X(cuGetErrorString, , Code, const char **)                                   \
  X(cuDeviceGetCount, , int *)                                                 \
  X(cuDeviceGet, , int *, int)                                                 \
  X(cuDeviceGetName, , char *, int, int)                                       \
  X(cuDeviceGetAttribute, , int *, DeviceAttribute, int)                       \
  X(cuDevicePrimaryCtxRetain, , ContextHandle *, int)                          \
  X(cuDevicePrimaryCtxRelease, _v2, int)                                       \
  X(cuCtxGetCurrent, , ContextHandle *)                                        \
  X(cuCtxPushCurrent, _v2, ContextHandle)                                      \
  X(cuCtxPopCurrent, _v2, ContextHandle *)                                     \
  X(cuCtxGetDevice, , int *)                                                   \
  X(cuCtxGetId, , ContextHandle, ContextId *)                                  \
  X(cuCtxSynchronize, , )                                                      \
  X(cuStreamCreate, , Stream *, unsigned)                                      \
  X(cuStreamDestroy, _v2, Stream)                                              \
  X(cuStreamGetCtx, , Stream, ContextHandle *)                                 \
  X(cuStreamSynchronize, , Stream)                                             \
  X(cuStreamIsCapturing, , Stream, CaptureStatus *)                            \
  X(cuEventCreate, , EventHandle *, unsigned)                                  \
  X(cuEventDestroy, _v2, EventHandle)                                          \
  X(cuEventRecord, , EventHandle, Stream)                                      \
  X(cuEventSynchronize, , EventHandle)                                         \
  X(cuEventElapsedTime, , float *, EventHandle, EventHandle)                   \
  X(cuTensorMapEncodeTiled, , CUtensorMap_st *, MapType, uint32_t, void *,     \
    const uint64_t *, const uint64_t *, const uint32_t *, const uint32_t *,    \
    MapInterleave, MapSwizzle, MapPromotion, MapFill)                          \
  X(cuThreadExchangeStreamCaptureMode, , CaptureMode *)                        \
  X(cuModuleLoadDataEx, , ModuleHandle *, const void *, unsigned, JitOption *, \
    void **)                                                                   \
  X(cuModuleUnload, , ModuleHandle)                                            \
  X(cuModuleGetFunction, , FunctionHandle *, ModuleHandle, const char *)       \
  X(cuFuncSetAttribute, , FunctionHandle, FunctionAttribute, int)              \
  X(cuLaunchKernel, , FunctionHandle, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, unsigned, unsigned, Stream, void **, void **)                    \
  X(cuMemAllocAsync, , Address *, size_t, Stream)                              \
  X(cuMemFreeAsync, , Address, Stream)                                         \
  X(cuMemHostRegister, _v2, void *, size_t, unsigned)                          \
  X(cuMemHostGetDevicePointer, _v2, Address *, void *, unsigned)               \
  X(cuMemHostUnregister, , void *)                                             \
  X(cuMemcpyHtoDAsync, _v2, Address, const void *, size_t, Stream)             \
  X(cuMemcpyDtoHAsync, _v2, void *, Address, size_t, Stream)

/// A driver that has been loaded and initialized. It is never unloaded.
struct Driver {
  /// Loads it on the first call that succeeds.
  static Result<const Driver *> get(HalfulpExecutor executor);

  /// Nothing for `kSuccess`; else "cannot `action`", and the driver's reason.
  MaybeError check(Code code, std::string_view action) const;

  /// Whether this process is a fork of the one that initialized the driver.
  bool isInherited() const;

#define HALFULP_DECLARE(name, suffix, ...) Code (*name)(__VA_ARGS__) = nullptr;
  HALFULP_CUDA_FUNCTIONS(HALFULP_DECLARE)
#undef HALFULP_DECLARE

  /// The simulator's extensions, which are null in a real driver.
  decltype(&halfulpSimulatorGetLastError) getLastError = nullptr;
  decltype(&halfulpSimulatorRecover) recover = nullptr;
  decltype(&halfulpSimulatorCarve) carve = nullptr;

  pid_t process = 0;
  /// 12040 for CUDA 12.4.
  int version = 0;
};

/// While it lives, this thread may set things up that no captured graph has to
/// repeat, although a stream is being captured here or on another thread.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Driver &driver) : driver(driver) {
    driver.cuThreadExchangeStreamCaptureMode(&mode);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { driver.cuThreadExchangeStreamCaptureMode(&mode); }

private:
  const Driver &driver;
  CaptureMode mode = kCaptureRelaxed;
};

inline Address toAddress(const void *pointer) {
  return reinterpret_cast<Address>(pointer);
}

inline void *toPointer(Address address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it.
  return reinterpret_cast<void *>(address);
}

} // namespace halfulp::runtime::cuda

#endif // HALFULP_LIB_RUNTIME_CUDA_DRIVER_H
