// Widening the 8-bit floats. Each number is its 8 bits.

#ifndef HALFULP_LIB_NUMERICS_FP8_H
#define HALFULP_LIB_NUMERICS_FP8_H

#include "Emitted.h"

namespace halfulp::numerics {

/// The bits of the f16 that is the same number.
Emitted<uint16_t> widenE5M2(Emitted<uint8_t> bits);

/// The bits of the f16 that is the number over `kE4M3Rebias`.
Emitted<uint16_t> widenE4M3(Emitted<uint8_t> bits);
inline constexpr float kE4M3Rebias = 0x1p8F;

Emitted<float> widenE8M0(Emitted<uint8_t> bits);

} // namespace halfulp::numerics

#endif // HALFULP_LIB_NUMERICS_FP8_H
