// The casts of N1 in integer operations. A bf16 or f16 number is its 16 bits.

#ifndef HALFULP_LIB_NUMERICS_CASTS_H
#define HALFULP_LIB_NUMERICS_CASTS_H

#include "Emitted.h"

namespace halfulp::numerics {

Emitted<float> widenBf16(Emitted<uint16_t> bits);
Emitted<float> widenF16(Emitted<uint16_t> bits);

/// The nearest bf16, still as an f32.
Emitted<float> roundToBf16(Emitted<float> x);
/// The bits of a result of `roundToBf16`.
Emitted<uint16_t> packBf16(Emitted<float> rounded);
Emitted<uint16_t> narrowToF16(Emitted<float> x);

/// Each of these drops bits towards zero or minus infinity, and sets the last
/// bit that it keeps if any was lost. Rounding such a number to a type with at
/// least two bits fewer gives what rounding the original would have.
Emitted<float> roundToOdd(Emitted<double> x);
Emitted<double> roundToOdd(Emitted<int64_t> x);
Emitted<double> roundToOdd(Emitted<uint64_t> x);

/// Truncates the f32 or f64 `x` to an integer of `type`. What is out of range
/// gives the nearest limit, and NaN gives 0.
template <Plain T>
mlir::Value truncateSaturating(Emitted<T> x, mlir::IntegerType type,
                               bool isSigned);

} // namespace halfulp::numerics

#endif // HALFULP_LIB_NUMERICS_CASTS_H
