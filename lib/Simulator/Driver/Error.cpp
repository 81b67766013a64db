// The names of errors.

#include "Error.h"

#include "Driver.h"
#include "halfulp-c/Simulator.h"

using namespace halfulp::simulator::driver;

namespace {
struct Description {
  Result result;
  const char *name, *meaning;
};
} // namespace

static constexpr Description kDescriptions[] = {
    {Result::Success, "CUDA_SUCCESS", "no error"},
    {Result::InvalidValue, "CUDA_ERROR_INVALID_VALUE",
     "an argument is invalid"},
    {Result::OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {Result::NotInitialized, "CUDA_ERROR_NOT_INITIALIZED",
     "the driver is not initialized"},
    {Result::InvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "no such device"},
    {Result::InvalidContext, "CUDA_ERROR_INVALID_CONTEXT", "no valid context"},
    {Result::InvalidPtx, "CUDA_ERROR_INVALID_PTX", "the PTX is invalid"},
    {Result::UnsupportedPtxVersion, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
     "the PTX is too new"},
    {Result::InvalidHandle, "CUDA_ERROR_INVALID_HANDLE", "a handle is invalid"},
    {Result::IllegalState, "CUDA_ERROR_ILLEGAL_STATE",
     "not possible in the present state"},
    {Result::NotFound, "CUDA_ERROR_NOT_FOUND", "no such name"},
    {Result::NotReady, "CUDA_ERROR_NOT_READY", "the work is not done yet"},
    {Result::IllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS",
     "an illegal address was accessed"},
    {Result::LaunchTimeout, "CUDA_ERROR_LAUNCH_TIMEOUT",
     "a kernel does not end"},
    {Result::ContextIsDestroyed, "CUDA_ERROR_CONTEXT_IS_DESTROYED",
     "the context is destroyed"},
    {Result::HostMemoryAlreadyRegistered,
     "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED",
     "the memory is pinned already"},
    {Result::HostMemoryNotRegistered, "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED",
     "the memory is not registered"},
    {Result::IllegalInstruction, "CUDA_ERROR_ILLEGAL_INSTRUCTION",
     "an instruction is illegal"},
    {Result::MisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS",
     "a misaligned address was accessed"},
    {Result::LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED", "a kernel failed"},
    {Result::InvalidClusterSize, "CUDA_ERROR_INVALID_CLUSTER_SIZE",
     "the clusters do not fit"},
    {Result::NotSupported, "CUDA_ERROR_NOT_SUPPORTED", "not supported"},
    {Result::StreamCaptureUnsupported, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
     "not allowed during a capture"},
    {Result::StreamCaptureInvalidated, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
     "an error has spoiled the capture"},
    {Result::StreamCaptureMerge, "CUDA_ERROR_STREAM_CAPTURE_MERGE",
     "two captures would merge"},
    {Result::StreamCaptureUnmatched, "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED",
     "another stream began the capture"},
    {Result::StreamCaptureUnjoined, "CUDA_ERROR_STREAM_CAPTURE_UNJOINED",
     "the capture has unjoined work"},
    {Result::StreamCaptureIsolation, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION",
     "a dependency leaves the capture"},
    {Result::StreamCaptureImplicit, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
     "the legacy stream meets a capture"},
    {Result::CapturedEvent, "CUDA_ERROR_CAPTURED_EVENT",
     "the event belongs to a capture"},
    {Result::StreamCaptureWrongThread, "CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD",
     "another thread began the capture"},
    {Result::Unknown, "CUDA_ERROR_UNKNOWN", "an unknown error"},
};

static Result describe(Result result, const char *Description::*field,
                       const char **text) {
  if (!text)
    return Result::InvalidValue;
  *text = nullptr;
  for (const Description &description : kDescriptions)
    if (description.result == result)
      *text = description.*field;
  return *text ? Result::Success : Result::InvalidValue;
}

extern "C" {

Result cuGetErrorName(Result result, const char **name) {
  return describe(result, &Description::name, name);
}

Result cuGetErrorString(Result result, const char **meaning) {
  return describe(result, &Description::meaning, meaning);
}

const char *halfulpSimulatorGetLastError() {
  return getThread().lastError.c_str();
}

} // extern "C"
