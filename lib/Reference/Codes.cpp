#include "Codes.h"

#include <algorithm>
#include <cmath>

using llvm::APFloat;

namespace halfulp::reference {

Codes::Codes(const llvm::fltSemantics &format) {
  unsigned width = APFloat::getSizeInBits(format);
  for (uint64_t code = 0; code < 1U << width; ++code) {
    APFloat number(format, llvm::APInt(width, code));
    // APFloat widens E8M0's NaN, which has no fraction, to infinity.
    numbers.push_back(number.isNaN() ? NAN : number.convertToFloat());
  }
  while (std::isfinite(numbers[finite]) && !std::signbit(numbers[finite]))
    ++finite;
  sign = APFloat::semanticsHasSignedRepr(format) ? numbers.size() / 2 : 0;
  uint8_t lastPositive = numbers.size() - 1 - sign;
  nan = std::isnan(numbers[lastPositive]) ? lastPositive : 0;
}

const Codes &Codes::get(const llvm::fltSemantics &format) {
  static const Codes e4m3(APFloat::Float8E4M3FN()), e5m2(APFloat::Float8E5M2()),
      e2m1(APFloat::Float4E2M1FN()), e8m0(APFloat::Float8E8M0FNU());
  if (&format == &APFloat::Float8E4M3FN())
    return e4m3;
  if (&format == &APFloat::Float8E5M2())
    return e5m2;
  return &format == &APFloat::Float4E2M1FN() ? e2m1 : e8m0;
}

uint8_t Codes::round(float x, std::optional<uint16_t> draw) const {
  if (std::isnan(x))
    return nan;
  const float *first = numbers.data(), *last = first + finite - 1;
  float magnitude = std::clamp(std::fabs(x), *first, *last);
  const float *above = std::upper_bound(first, last, magnitude);
  const float *below = above - 1;
  // Exact, since neighbours are a power of two apart.
  double fraction = (double{magnitude} - *below) / (*above - *below);
  auto code = static_cast<uint8_t>(below - first);
  bool roundsUp = draw ? *draw < fraction * 0x1p16
                       : fraction > 0.5 || (fraction == 0.5 && code % 2 == 1);
  return (code + roundsUp) | (std::signbit(x) ? sign : 0);
}

} // namespace halfulp::reference
