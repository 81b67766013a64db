// The basic operations from which the functions of this folder are defined.
//
// A definition is a branch-free template over its operand's type. On plain C++
// numbers it computes. On `Emitted` numbers, which overload C++'s operators and
// the functions below, it builds the IR of the same operations. So compiled
// code and the reference interpreter cannot differ in a bit (N11).

#ifndef HALFULP_NUMERICS_ARITHMETIC_H
#define HALFULP_NUMERICS_ARITHMETIC_H

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace halfulp::numerics {

template <typename T>
concept Plain = std::is_arithmetic_v<T>;

template <Plain T>
class Emitted;

/// A `T`, or an IR value that stands for one.
template <typename Number, typename T>
concept Like = std::same_as<Number, T> || std::same_as<Number, Emitted<T>>;

/// `literal` as the same kind of number as the first argument. Needed only
/// where an operation would otherwise have nothing but literals for operands.
template <Plain T>
T constantLike(T, T literal) {
  return literal;
}

template <Plain T>
T select(bool condition, T ifTrue, T ifFalse) {
  return condition ? ifTrue : ifFalse;
}

/// `a * b + c`, rounded once.
template <Plain T>
T fma(T a, T b, T c) {
  return std::fma(a, b, c);
}

template <Plain T>
T abs(T x) {
  return std::fabs(x);
}

template <Plain T>
T sqrt(T x) {
  return std::sqrt(x);
}

template <Plain T>
T trunc(T x) {
  return std::trunc(x);
}

/// The larger of the two, or NaN if `x` is. `limit` is not zero.
template <Plain T>
T atLeast(T x, T limit) {
  return x < limit ? limit : x;
}

template <Plain T>
T copySign(T magnitude, T sign) {
  return std::copysign(magnitude, sign);
}

template <Plain T>
bool isNan(T x) {
  return std::isnan(x);
}

template <Plain To, Plain From>
To bitCast(From x) {
  return std::bit_cast<To>(x);
}

/// Converts as C++ does. No definition converts a float to an integer.
template <Plain To, Plain From>
To convert(From x) {
  return static_cast<To>(x);
}

// The rest is derived from the above.

/// The smaller of the two, or NaN if `x` is.
template <typename Number, Plain T>
Number atMost(Number x, T limit) {
  return select(x > limit, limit, x);
}

/// Horner's rule. The constant term comes first.
template <typename Number, Plain T, size_t Size>
Number polynomial(Number x, const std::array<T, Size> &coefficients) {
  Number sum = fma(x, coefficients[Size - 1], coefficients[Size - 2]);
  for (size_t degree = Size - 2; degree-- > 0;)
    sum = fma(sum, x, coefficients[degree]);
  return sum;
}

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_ARITHMETIC_H
