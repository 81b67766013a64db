// C's `fmod`, exactly and with no branch, over the operations of Arithmetic.h.

#ifndef HALFULP_LIB_NUMERICS_REMAINDER_H
#define HALFULP_LIB_NUMERICS_REMAINDER_H

#include "halfulp/Numerics/Derived.h"

namespace halfulp::numerics {
namespace detail {

/// What is left of `r`, of either sign and less than `divisor`, after whole
/// multiples of that. The quotient must be below 2^`bits`.
///
/// A step takes 53 bits of the quotient. It is exact, since the remainder of a
/// correctly rounded division is representable.
template <typename Double>
Double reduceModulo(Double r, Double divisor, int bits) {
  Double left = r, negated = 0.0 - divisor;
  for (; bits >= 0; bits -= std::numeric_limits<double>::digits)
    left = fma(trunc(left / divisor), negated, left);
  return select(divisor == wide::kInfinity, r, left);
}

} // namespace detail

template <Real Number>
Number fmod(Number x, Number y) {
  using detail::reduceModulo;
  auto r = convert<double>(abs(x)), divisor = convert<double>(abs(y));
  auto isFinite = r < wide::kInfinity;
  if constexpr (Like<Number, float>) {
    r = reduceModulo(r, divisor, 128 + 149);
  } else {
    // A quotient of up to 2^2098 would overflow, so it is taken in thirds.
    auto raised = divisor * 0x1p700;
    for (auto multiple : {raised * 0x1p700, raised, divisor})
      r = reduceModulo(r, multiple, 700);
  }
  r = select(r < 0.0, r + divisor, r);
  return copySign(detail::narrowTo<Number>(select(isFinite, r, wide::kNan)), x);
}

} // namespace halfulp::numerics

#endif // HALFULP_LIB_NUMERICS_REMAINDER_H
