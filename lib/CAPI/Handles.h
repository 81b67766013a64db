// What the C API's opaque handles hold.

#ifndef HALFULP_LIB_CAPI_HANDLES_H
#define HALFULP_LIB_CAPI_HANDLES_H

#include "halfulp/Runtime/Program.h"

#include <deque>
#include <exception>

struct HalfulpError {
  halfulp::Error error;
};

struct HalfulpProgram {
  explicit HalfulpProgram(std::unique_ptr<halfulp::runtime::Program> program);

  std::unique_ptr<halfulp::runtime::Program> program;
  /// The program's signature, as C sees it. A caller reaches each value by a
  /// pointer, and so does not depend on its size.
  std::deque<HalfulpValueInfo> values;
  std::deque<std::vector<const HalfulpValueInfo *>> lists;
  std::vector<HalfulpFunctionInfo> functions;
};

namespace halfulp::capi {

/// The one error that needs no memory, and that is never freed.
HalfulpError *getOutOfMemoryError();

/// Runs the body of an API function, which returns a `MaybeError`. Halfulp
/// throws nothing, but the standard library may.
template <typename Body>
HalfulpError *guard(Body body) noexcept try {
  MaybeError error;
  try {
    error = body();
  } catch (const std::bad_alloc &) {
    return getOutOfMemoryError();
  } catch (const std::exception &exception) {
    error = {HalfulpErrorInternal, exception.what()};
  }
  return error ? new HalfulpError{std::move(*error)} : nullptr;
} catch (const std::bad_alloc &) {
  return getOutOfMemoryError();
}

inline Error makeNullError(const char *function) {
  return {HalfulpErrorInvalidArgument,
          std::string(function) + " was given a null pointer"};
}

/// Hands a new program, or the reason for its absence, to the caller.
MaybeError wrap(Result<std::unique_ptr<runtime::Program>> result,
                HalfulpProgram **program);

} // namespace halfulp::capi

#endif // HALFULP_LIB_CAPI_HANDLES_H
