// The steps are those of halfulp/Reference/MatrixUnit.h. They are written again
// here, a row of sums at a time, so that the two check each other.

#include "MatrixUnit.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__) && defined(__GLIBC__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

namespace halfulp::simulator {

namespace {

constexpr int kLanes = MatrixOperands::kColumns;
using Floats = float __attribute__((vector_size(4 * kLanes)));
using Integers = int32_t __attribute__((vector_size(4 * kLanes)));
using Doubles = double __attribute__((vector_size(8 * kLanes)));
using Longs = int64_t __attribute__((vector_size(8 * kLanes)));

struct Unit {
  int blockTerms, alignedBits, sumBits, leastExponent;
};

/// Numbers as `significand · 2^exponent`, with the exponent that their format
/// stores. Zeros have one so small that no product with them is the largest.
struct Split {
  Floats significands;
  Integers exponents;
};

} // namespace

static constexpr int kBias = 127, kFractionBits = 23, kLeastNormal = -126;
static constexpr int kWideBias = 1023, kWideFractionBits = 52;
static constexpr int kExponentOfZero = -1024;

static Unit getUnit(int architecture, FactorType type) {
  bool isHopper = architecture >= 90;
  if (type == FactorType::E4M3 || type == FactorType::E5M2)
    return isHopper ? Unit{32, 13, 13, -133} : Unit{16, 13, 13, -132};
  return isHopper ? Unit{16, 25, 23, -133} : Unit{8, 24, 23, -132};
}

static int getLeastExponent(FactorType type) {
  if (type == FactorType::BF16)
    return kLeastNormal;
  return type == FactorType::E4M3 ? -6 : -14;
}

// Vectors pass by reference: by value, their convention depends on the clone.

/// Infinities and NaNs become zeros, and set their lanes of `special`.
[[gnu::always_inline]] static inline void
split(const float *numbers, int leastExponent, Split &out, Integers &special) {
  Integers bits;
  std::memcpy(&bits, numbers, sizeof(bits));
  Integers field = bits >> kFractionBits & 0xFF;
  special |= field == 0xFF;
  bits &= field != 0xFF;
  Integers exponents = field - kBias;
  exponents = exponents > leastExponent ? exponents : leastExponent;
  // Twice the inverse is a normal number, even for the largest exponent.
  Integers twiceInverse = (kBias + 1 - exponents) << kFractionBits;
  out.significands = reinterpret_cast<Floats>(bits) *
                     reinterpret_cast<Floats>(twiceInverse) * 0.5F;
  out.exponents = (bits << 1) == 0 ? kExponentOfZero : exponents;
}

/// Adds `significands · 2^shifts`, each truncated to an integer.
[[gnu::always_inline]] static inline void addAligned(Integers &total,
                                                     const Floats &significands,
                                                     const Integers &shifts) {
  constexpr int kShiftedOut = -4;
  Integers scales = ((shifts > kShiftedOut ? shifts : kShiftedOut) + kBias)
                    << kFractionBits;
  total += __builtin_convertvector(
      significands * reinterpret_cast<Floats>(scales), Integers);
}

/// Sets `sums` to `totals · 2^exponents`, toward zero.
[[gnu::always_inline]] static inline void normalize(const Doubles &totals,
                                                    const Integers &exponents,
                                                    int sumBits, float *sums) {
  Longs scales = __builtin_convertvector(exponents + kWideBias, Longs)
                 << kWideFractionBits;
  auto bits =
      reinterpret_cast<Longs>(totals * reinterpret_cast<Doubles>(scales));
  // A subnormal sum keeps fewer bits, and below the least one only its sign.
  Longs missing =
      kWideBias + kLeastNormal - (bits >> kWideFractionBits & 0x7FF);
  Longs dropped = (missing & (missing > 0)) + (kWideFractionBits - sumBits);
  dropped = dropped > kWideFractionBits ? 63 : dropped;
  Floats rounded = __builtin_convertvector(
      reinterpret_cast<Doubles>(bits >> dropped << dropped), Floats);
  std::memcpy(sums, &rounded, sizeof(rounded));
}

/// Where IEEE arithmetic makes a block's sum infinite or NaN, so does the unit.
static void applySpecials(const MatrixOperands &operands, int row, int first,
                          int end, float *sums) {
  for (int column = 0; column < kLanes; ++column) {
    double plain = operands.sums[row][column];
    for (int term = first; term < end; ++term)
      plain += double{operands.lhs[row][term]} * operands.rhs[term][column];
    if (!std::isfinite(plain))
      sums[column] = static_cast<float>(plain);
  }
}

/// Adds a block of terms to the rows whose bits are set in `rows`.
WITH_WIDE_VECTORS static void addBlock(const Unit &unit, int first, int end,
                                       uint32_t rows,
                                       MatrixOperands &operands) {
  constexpr int kMaxTerms = MatrixOperands::kMaxTerms;
  int terms = end - first;
  Split rhs[kMaxTerms], lhs[kMaxTerms / kLanes], start;
  Integers specialRhs = {};
  for (int term = 0; term < terms; ++term)
    split(operands.rhs[first + term], getLeastExponent(operands.rhsType),
          rhs[term], specialRhs);

  for (int row = 0; row < MatrixOperands::kRows; ++row) {
    if (!(rows >> row & 1))
      continue;
    Integers special = specialRhs;
    split(operands.sums[row], kLeastNormal, start, special);
    Integers largest = start.exponents > unit.leastExponent
                           ? start.exponents
                           : unit.leastExponent;
    for (int group = 0; group * kLanes < terms; ++group) {
      split(&operands.lhs[row][first + group * kLanes],
            getLeastExponent(operands.lhsType), lhs[group], special);
      for (int term = 0; term < kLanes; ++term) {
        Integers exponents =
            rhs[group * kLanes + term].exponents + lhs[group].exponents[term];
        largest = exponents > largest ? exponents : largest;
      }
    }

    Integers lastBit = largest - unit.alignedBits, partial = {};
    addAligned(partial, start.significands, start.exponents - lastBit);
    Doubles totals = {};
    // More than a group of aligned terms could overflow 32 bits.
    for (int group = 0; group * kLanes < terms; ++group) {
      for (int term = 0; term < kLanes; ++term) {
        const Split &right = rhs[group * kLanes + term];
        addAligned(partial, right.significands * lhs[group].significands[term],
                   right.exponents + lhs[group].exponents[term] - lastBit);
      }
      totals += __builtin_convertvector(partial, Doubles);
      partial = Integers{};
    }

    float sums[kLanes];
    normalize(totals, lastBit, unit.sumBits, sums);
    int32_t isSpecial = 0;
    for (int lane = 0; lane < kLanes; ++lane)
      isSpecial |= special[lane];
    if (isSpecial)
      applySpecials(operands, row, first, end, sums);
    std::ranges::copy(sums, operands.sums[row]);
  }
}

/// As `split` gives them, but an infinity or a NaN has one so large that every
/// product with it is the largest.
[[gnu::always_inline]] static inline void
getExponents(const float *numbers, int leastExponent, void *out) {
  Integers bits;
  std::memcpy(&bits, numbers, sizeof(bits));
  bits &= INT32_MAX;
  Integers exponents = (bits >> kFractionBits) - kBias;
  exponents = exponents > leastExponent ? exponents : leastExponent;
  exponents = bits == 0 ? kExponentOfZero : exponents;
  exponents = exponents > kBias ? -2 * kExponentOfZero : exponents;
  std::memcpy(out, &exponents, sizeof(exponents));
}

/// A shorter way for rows whose largest exponents are far from the ends of f32,
/// where every product that counts is exact in it. Returns the other rows.
template <int Terms>
[[gnu::always_inline]] static inline uint32_t
addModerateRows(Unit unit, int first, MatrixOperands &operands) {
  constexpr int kRows = MatrixOperands::kRows, kModerate = 96;
  int32_t lhsExponents[kRows][Terms];
  Integers rhsExponents[Terms];
  Floats rhs[Terms];
  std::memcpy(rhs, operands.rhs[first], sizeof(rhs));
  int leastLhs = getLeastExponent(operands.lhsType);
  int leastRhs = getLeastExponent(operands.rhsType);
  for (int term = 0; term < Terms; ++term)
    getExponents(operands.rhs[first + term], leastRhs, &rhsExponents[term]);
  for (int row = 0; row < kRows; ++row)
    for (int term = 0; term < Terms; term += kLanes)
      getExponents(&operands.lhs[row][first + term], leastLhs,
                   &lhsExponents[row][term]);

  // Apart from the sums, as short loops overlap better.
  Integers lastBits[kRows], anyExtreme = {};
  for (int row = 0; row < kRows; ++row) {
    Integers largest;
    getExponents(operands.sums[row], kLeastNormal, &largest);
    for (int term = 0; term < Terms; ++term) {
      Integers exponents = rhsExponents[term] + lhsExponents[row][term];
      largest = exponents > largest ? exponents : largest;
    }
    // Any alignment suits zeros.
    largest = largest < kExponentOfZero / 2 ? 0 : largest;
    anyExtreme |= ((largest < -kModerate) | (largest > kModerate)) & (1 << row);
    lastBits[row] = largest - unit.alignedBits;
  }
  uint32_t extremeRows = 0;
  for (int lane = 0; lane < kLanes; ++lane)
    extremeRows |= anyExtreme[lane];

  for (int row = 0; row < kRows; ++row) {
    if (extremeRows >> row & 1)
      continue;
    auto scales =
        reinterpret_cast<Floats>((kBias - lastBits[row]) << kFractionBits);
    Floats sums;
    std::memcpy(&sums, operands.sums[row], sizeof(sums));
    Integers partial = __builtin_convertvector(sums * scales, Integers);
    Doubles totals;
    for (int term = 0; term < Terms; ++term) {
      partial += __builtin_convertvector(
          rhs[term] * operands.lhs[row][first + term] * scales, Integers);
      if ((term + 1) % kLanes)
        continue;
      Doubles group = __builtin_convertvector(partial, Doubles);
      partial = Integers{};
      totals = term < kLanes ? group : totals + group;
    }
    Longs truncated = reinterpret_cast<Longs>(totals) &
                      -(int64_t{1} << (kWideFractionBits - unit.sumBits));
    sums =
        __builtin_convertvector(reinterpret_cast<Doubles>(truncated), Floats) *
        reinterpret_cast<Floats>((kBias + lastBits[row]) << kFractionBits);
    std::memcpy(operands.sums[row], &sums, sizeof(sums));
  }
  return extremeRows;
}

WITH_WIDE_VECTORS static uint32_t addModerateRows(const Unit &unit, int first,
                                                  int end,
                                                  MatrixOperands &operands) {
  if (end - first == 8)
    return addModerateRows<8>(unit, first, operands);
  if (end - first == 16)
    return addModerateRows<16>(unit, first, operands);
  return end - first == 32 ? addModerateRows<32>(unit, first, operands) : ~0U;
}

void multiplyAccumulate(int architecture, MatrixOperands &operands) {
  Unit unit = getUnit(architecture, operands.lhsType);
  for (int first = 0; first < operands.terms; first += unit.blockTerms) {
    int end = std::min(first + unit.blockTerms, operands.terms);
    if (uint32_t rows = addModerateRows(unit, first, end, operands))
      addBlock(unit, first, end, rows, operands);
  }
}

} // namespace halfulp::simulator
