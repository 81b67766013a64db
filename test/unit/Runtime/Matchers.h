// Matches the errors that the runtime and the compiler return.

#ifndef HALFULP_TEST_UNIT_RUNTIME_MATCHERS_H
#define HALFULP_TEST_UNIT_RUNTIME_MATCHERS_H

#include "halfulp/Runtime/Error.h"

#include <gmock/gmock.h>

namespace halfulp {

/// A `MaybeError` of `kind` whose message holds `text`.
inline auto isError(HalfulpErrorKind kind, const std::string &text) {
  return testing::Optional(testing::AllOf(
      testing::Field(&Error::kind, kind),
      testing::Field(&Error::message, testing::HasSubstr(text))));
}

template <typename T>
MaybeError errorOf(const Result<T> &result) {
  return result ? MaybeError() : result.getError();
}

inline std::ostream &operator<<(std::ostream &stream, const Error &error) {
  return stream << "error " << error.kind << ": " << error.message;
}

} // namespace halfulp

#endif // HALFULP_TEST_UNIT_RUNTIME_MATCHERS_H
