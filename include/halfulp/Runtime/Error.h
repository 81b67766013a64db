// Errors as values. The runtime has no LLVM, so it cannot use `llvm::Error`.

#ifndef HALFULP_RUNTIME_ERROR_H
#define HALFULP_RUNTIME_ERROR_H

#include "halfulp-c/Runtime.h"

#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace halfulp {

struct Error {
  HalfulpErrorKind kind;
  /// What failed, where, and what to do.
  std::string message;
};

/// The outcome of a step that has no value: empty if it succeeded.
using MaybeError = std::optional<Error>;

/// A value, or why there is none.
template <typename T>
class [[nodiscard]] Result {
public:
  template <std::convertible_to<T> From = T>
  Result(From &&value)
      : storage(std::in_place_type<T>, std::forward<From>(value)) {}
  Result(Error error) : storage(std::move(error)) {}

  explicit operator bool() const { return std::holds_alternative<T>(storage); }
  T &operator*() { return *std::get_if<T>(&storage); }
  T *operator->() { return std::get_if<T>(&storage); }
  const Error &getError() const { return *std::get_if<Error>(&storage); }

private:
  std::variant<T, Error> storage;
};

} // namespace halfulp

#endif // HALFULP_RUNTIME_ERROR_H
