// Between a tensor's bytes and numbers: float, double or int64_t. These casts
// share no code with the compiler's, so that each checks the other.

#ifndef HALFULP_LIB_REFERENCE_ELEMENTS_H
#define HALFULP_LIB_REFERENCE_ELEMENTS_H

#include "halfulp/Reference/Interpreter.h"

namespace halfulp::reference {

/// Whether `decode` and `encode` know elements of `type`.
bool isElementType(mlir::Type type);

/// The elements, each converted to `T`, which is floating if they are.
template <typename T>
std::vector<T> decode(const Tensor &tensor);

/// Converts each number to `type` as `train.cast` does.
template <typename T>
std::vector<std::byte> encode(const std::vector<T> &numbers, mlir::Type type);

/// What `train.cast` gives.
Tensor convert(const Tensor &tensor, mlir::Type type);

/// The numbers that a cast to `type` and back gives.
template <typename T>
std::vector<T> roundTo(mlir::Type type, const std::vector<T> &numbers) {
  return decode<T>({type, {}, encode(numbers, type)});
}

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_ELEMENTS_H
