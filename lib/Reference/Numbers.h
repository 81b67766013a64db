// Operations on one number of a working type: float, double or int64_t.

#ifndef HALFULP_LIB_REFERENCE_NUMBERS_H
#define HALFULP_LIB_REFERENCE_NUMBERS_H

#include "halfulp/Numerics/WideElementary.h"

namespace halfulp::reference {

template <typename T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();

// The elementary functions are those of compiled code (N11).
using numerics::cos;
using numerics::erf;
using numerics::exp;
using numerics::log;
using numerics::pow;
using numerics::sin;
using numerics::tanh;

/// `x` in a type whose arithmetic wraps, if it is an integer.
inline uint64_t wrapping(int64_t x) { return x; }
inline float wrapping(float x) { return x; }
inline double wrapping(double x) { return x; }

/// NaN if either is, and +0 over -0.
template <typename T>
T maximum(T a, T b) {
  if (a == b)
    return std::signbit(a) ? b : a;
  return a > b || std::isnan(a) ? a : b;
}

/// NaN if either is, and -0 over +0.
template <typename T>
T minimum(T a, T b) {
  if (a == b)
    return std::signbit(a) ? a : b;
  return a < b || std::isnan(a) ? a : b;
}

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_NUMBERS_H
