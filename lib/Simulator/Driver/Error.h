// How a driver call fails.

#ifndef HALFULP_LIB_SIMULATOR_DRIVER_ERROR_H
#define HALFULP_LIB_SIMULATOR_DRIVER_ERROR_H

#include <sstream>
#include <string>

namespace halfulp::simulator::driver {

/// Those values of `CUresult` that this driver gives.
enum class Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidDevice = 101,
  InvalidContext = 201,
  InvalidPtx = 218,
  UnsupportedPtxVersion = 222,
  InvalidHandle = 400,
  IllegalState = 401,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchTimeout = 702,
  ContextIsDestroyed = 709,
  HostMemoryAlreadyRegistered = 712,
  HostMemoryNotRegistered = 713,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  LaunchFailed = 719,
  NotSupported = 801,
  StreamCaptureUnsupported = 900,
  StreamCaptureInvalidated = 901,
  StreamCaptureMerge = 902,
  StreamCaptureUnmatched = 903,
  StreamCaptureUnjoined = 904,
  StreamCaptureIsolation = 905,
  StreamCaptureImplicit = 906,
  CapturedEvent = 907,
  StreamCaptureWrongThread = 908,
  InvalidClusterSize = 912,
  Unknown = 999,
};

/// Thrown inside the driver, and caught at its boundary.
struct Error {
  Result result;
  std::string message;
};

/// Throws an error whose message is all the parts.
template <typename... Parts>
[[noreturn]] void fail(Result result, const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error{result, message.str()};
}

/// Fails with `InvalidValue` unless `condition` holds.
template <typename... Parts>
void require(bool condition, const Parts &...parts) {
  if (!condition)
    fail(Result::InvalidValue, parts...);
}

/// What the caller's pointer points to.
template <typename T>
T &dereference(T *pointer) {
  require(pointer != nullptr, "a pointer is null");
  return *pointer;
}

} // namespace halfulp::simulator::driver

#endif // HALFULP_LIB_SIMULATOR_DRIVER_ERROR_H
