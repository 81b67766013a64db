// What `pow` does alike in f32 and f64, over the operations of Arithmetic.h.

#ifndef HALFULP_NUMERICS_POWER_H
#define HALFULP_NUMERICS_POWER_H

#include "halfulp/Numerics/Arithmetic.h"

#include <limits>

namespace halfulp::numerics {

/// `pow` multiplies for the whole exponents from 1 to this.
inline constexpr int kLargestMultipliedPower = 3;

template <typename Number>
Number multipliedPower(Number x, int exponent) {
  Number product = x;
  for (int factors = 1; factors < exponent; ++factors)
    product = product * x;
  return product;
}

/// x^y with the sign and the special cases of C99, from e^(y log |x|).
template <Plain T, Like<T> Number>
Number completePower(Number x, Number y, Number power) {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  // These are the ways to multiply zero by infinity or NaN.
  Number a = abs(x);
  auto isEndless = abs(y) == Limits::infinity();
  auto isUnit = a == T{1};
  auto isOne = x == T{1};
  auto isZeroth = y == T{0};
  power = select(isOne || (isUnit && isEndless) || isZeroth, T{1}, power);

  // From here up every number is whole, and from twice this it is even.
  constexpr T kWhole = 1 / Limits::epsilon();
  Number bounded = atMost(abs(y), 2 * kWhole);
  Number rounder = select(bounded < kWhole, kWhole, T{0});
  Number rounded = bounded + rounder;
  auto signIfOdd = bitCast<Bits>(rounded) << (8 * sizeof(T) - 1);
  auto sign = bitCast<Bits>(x) & signIfOdd;
  Number ofWhole = bitCast<T>(bitCast<Bits>(power) | sign);
  auto isFinite = a < Limits::infinity();
  Number ofFraction = select(x < T{0} && isFinite, Limits::quiet_NaN(), power);
  power = select(rounded - rounder == bounded, ofWhole, ofFraction);

  for (int exponent = 1; exponent <= kLargestMultipliedPower; ++exponent) {
    Number product = multipliedPower(x, exponent);
    power = select(y == static_cast<T>(exponent), product, power);
  }
  return power;
}

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_POWER_H
