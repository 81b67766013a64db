// Compiles only if the runtime declares the driver API as cuda.h does.

#include "Runtime/Cuda/Driver.h"
#include "halfulp/Runtime/Abi.h"

#include <cuda.h>
#include <string_view>
#include <type_traits>

using namespace halfulp::runtime::cuda;

/// The runtime's name for a type of cuda.h. Only the enumerations have one.
template <typename T>
struct Ours {
  using Type = T;
};
template <typename T>
struct Ours<T *> {
  using Type = typename Ours<T>::Type *;
};
template <typename R, typename... Parameters>
struct Ours<R(Parameters...)> {
  using Type = typename Ours<R>::Type(typename Ours<Parameters>::Type...);
};

#define SAME_ENUM(theirs, name)                                                \
  static_assert(sizeof(theirs) == sizeof(name));                               \
  template <>                                                                  \
  struct Ours<theirs> {                                                        \
    using Type = name;                                                         \
  };
SAME_ENUM(CUresult, Code)
SAME_ENUM(CUdevice_attribute, DeviceAttribute)
SAME_ENUM(CUfunction_attribute, FunctionAttribute)
SAME_ENUM(CUjit_option, JitOption)
SAME_ENUM(CUstreamCaptureMode, CaptureMode)
SAME_ENUM(CUstreamCaptureStatus, CaptureStatus)
SAME_ENUM(CUtensorMapDataType, MapType)
SAME_ENUM(CUtensorMapInterleave, MapInterleave)
SAME_ENUM(CUtensorMapSwizzle, MapSwizzle)
SAME_ENUM(CUtensorMapL2promotion, MapPromotion)
SAME_ENUM(CUtensorMapFloatOOBfill, MapFill)
static_assert(sizeof(CUtensorMap) == halfulp::abi::kTensorMapBytes);

// Drivers before CUDA 12.8 have only the first version.
#undef cuEventElapsedTime
decltype(cuEventElapsedTime_v2) cuEventElapsedTime;

// cuda.h renames a function to its latest symbol by a macro.
#define EXPANDED(name) #name
#define SAME_FUNCTION(name, suffix, ...)                                       \
  static_assert(std::string_view(EXPANDED(name)) == #name #suffix);            \
  static_assert(std::is_same_v<Ours<decltype(name)>::Type, Code(__VA_ARGS__)>);
HALFULP_CUDA_FUNCTIONS(SAME_FUNCTION)

#define SAME_VALUE(theirs, name)                                               \
  static_assert(unsigned{theirs} == unsigned{name});
SAME_VALUE(CUDA_SUCCESS, kSuccess)
SAME_VALUE(CUDA_ERROR_OUT_OF_MEMORY, kOutOfMemory)
SAME_VALUE(CUDA_ERROR_NO_DEVICE, kNoDevice)
SAME_VALUE(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, kUnsupportedPtxVersion)
SAME_VALUE(CUDA_ERROR_NOT_SUPPORTED, kNotSupported)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, kMultiprocessorCount)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
           kComputeCapabilityMajor)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
           kComputeCapabilityMinor)
SAME_VALUE(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
           kMaxDynamicSharedBytes)
SAME_VALUE(CU_JIT_ERROR_LOG_BUFFER, kJitErrorLog)
SAME_VALUE(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, kJitErrorLogBytes)
SAME_VALUE(CU_STREAM_CAPTURE_MODE_RELAXED, kCaptureRelaxed)
SAME_VALUE(CU_STREAM_CAPTURE_STATUS_NONE, kNotCapturing)
SAME_VALUE(CU_TENSOR_MAP_DATA_TYPE_UINT8, kMapBytes)
SAME_VALUE(CU_TENSOR_MAP_DATA_TYPE_UINT16, kMapHalves)
SAME_VALUE(CU_TENSOR_MAP_INTERLEAVE_NONE, kNoInterleave)
SAME_VALUE(CU_TENSOR_MAP_SWIZZLE_32B, kSwizzle32)
SAME_VALUE(CU_TENSOR_MAP_SWIZZLE_64B, kSwizzle64)
SAME_VALUE(CU_TENSOR_MAP_SWIZZLE_128B, kSwizzle128)
SAME_VALUE(CU_TENSOR_MAP_L2_PROMOTION_L2_128B, kPromote128)
SAME_VALUE(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, kFillZeros)
SAME_VALUE(CU_MEMHOSTREGISTER_DEVICEMAP, kRegisterDeviceMap)
SAME_VALUE(CU_STREAM_NON_BLOCKING, kStreamNonBlocking)

int main() {
  return reinterpret_cast<uintptr_t>(CU_STREAM_LEGACY) > kLastDefaultStream ||
         reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD) !=
             kLastDefaultStream;
}
