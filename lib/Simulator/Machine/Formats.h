// Floating-point formats. Every type here is a scalar one.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_FORMATS_H
#define HALFULP_LIB_SIMULATOR_MACHINE_FORMATS_H

#include "../MatrixUnit.h"
#include "../Ptx/Code.h"

#include <bit>

namespace halfulp::simulator {

/// The only f32 NaN that a GPU's arithmetic produces.
inline constexpr uint32_t kCanonicalNaN = 0x7FFFFFFF;

inline float canonicalize(float value) {
  return value == value ? value : std::bit_cast<float>(kCanonicalNaN);
}

inline float widenBF16(uint32_t bits) {
  return std::bit_cast<float>(bits << 16);
}

inline float widenF16(uint32_t bits) {
  uint32_t magnitude = bits & 0x7FFF;
  float value = std::bit_cast<float>(magnitude << 13) * 0x1p112F;
  uint32_t special = magnitude >= 0x7C00 ? 0x7F800000 : 0;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(value) | special |
                              (bits & 0x8000) << 16);
}

/// To nearest, as `encode` but without branches.
inline uint32_t narrowToBF16(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  return value == value ? (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 : 0x7FFF;
}

inline uint32_t narrowToF16(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  uint32_t magnitude = bits & 0x7FFFFFFF;
  uint32_t normal =
      (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  // The last place of 0.5 is that of a subnormal, so this addition rounds it.
  uint32_t subnormal =
      std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7FF;
  uint32_t result = magnitude < 113U << 23 ? subnormal
                    : normal < 0x7C00      ? normal
                                           : 0x7C00;
  return value == value ? result | (bits >> 16 & 0x8000) : 0x7FFF;
}

inline FactorType getFactorType(Type type) {
  return type == Type::BF16   ? FactorType::BF16
         : type == Type::F16  ? FactorType::F16
         : type == Type::E4M3 ? FactorType::E4M3
                              : FactorType::E5M2;
}

/// The value of the low bits of `bits`.
double decode(uint64_t bits, Type type);

/// With `saturates`, what would be infinite is the largest finite number.
uint64_t encode(double value, Type type, Rounding rounding,
                bool saturates = false);

uint64_t encodeInteger(bool isNegative, uint64_t magnitude, Type type,
                       Rounding rounding);

/// Turns a subnormal into a zero of its sign.
uint64_t flush(uint64_t bits, Type type);

/// `value` as a result of `instruction`: with its rounding, `.sat`, `.relu` and
/// `.satfinite`, and flushed if `flushes`.
uint64_t encodeResult(double value, Type type, const Instruction &instruction,
                      bool flushes);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_FORMATS_H
