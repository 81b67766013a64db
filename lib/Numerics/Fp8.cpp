// E4M3 and E5M2 go by way of f16, whose subnormals line up with theirs and
// which most machines widen in one instruction.

#include "Fp8.h"

namespace halfulp::numerics {

Emitted<uint16_t> widenE5M2(Emitted<uint8_t> bits) {
  return convert<uint16_t>(bits) << 8;
}

Emitted<uint16_t> widenE4M3(Emitted<uint8_t> bits) {
  // This has the sign twice, the second time as the top bit of the exponent.
  Emitted<uint16_t> shifted = convert<uint16_t>(bitCast<int8_t>(bits)) << 7;
  // Adding one to the magnitude flips that bit only for NaN, which so keeps it.
  return shifted ^ ((shifted + 0x80) & 0x4000);
}

Emitted<float> widenE8M0(Emitted<uint8_t> bits) {
  Emitted<uint32_t> exponent = convert<uint32_t>(bits);
  // The top bit of the fraction makes 2^-127 of the one, and NaN of the other.
  Emitted<bool> isLeast = exponent == 0U;
  Emitted<bool> isAtEnd = isLeast || exponent == 0xFFU;
  Emitted<uint32_t> power = exponent << 23;
  return bitCast<float>(select(isAtEnd, power | 1U << 22, power));
}

} // namespace halfulp::numerics
