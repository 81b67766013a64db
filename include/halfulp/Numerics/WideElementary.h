// The f64 elementary functions of N11, over the operations of Arithmetic.h.
//
// A GPU has no libm, so these are Halfulp's own too. They are not hot, and
// prefer plain Taylor series and `Pair`s to tables. scripts/fit_elementary.py
// prints the constants that are no Taylor coefficients.

#ifndef HALFULP_NUMERICS_WIDEELEMENTARY_H
#define HALFULP_NUMERICS_WIDEELEMENTARY_H

#include "halfulp/Numerics/Elementary.h"
#include "halfulp/Numerics/Pair.h"

#include <vector>

namespace halfulp::numerics {
namespace wide {

using detail::kDoubleRounder;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kLn2 = std::numbers::ln2;
inline constexpr double kLn2Tail = 0x1.abc9e3b39803fp-56;
inline constexpr uint64_t kSign = uint64_t{1} << 63;

template <size_t Size>
constexpr std::array<double, Size> tabulate(auto coefficient) {
  std::array<double, Size> coefficients{};
  for (size_t degree = 0; degree < Size; ++degree)
    coefficients[degree] = coefficient(degree);
  return coefficients;
}

constexpr double factorial(size_t n) { return n ? n * factorial(n - 1) : 1; }

/// -1 for an even `n`, and else 1.
constexpr double alternate(size_t n) { return n % 2 ? 1 : -1; }

/// `p` and `n` for which e^x = (1 + p) 2^n.
template <typename Double>
auto reduceExp(Pair<Double> x) {
  constexpr auto kSeries =
      tabulate<12>([](size_t n) { return 1 / factorial(n + 2); });
  Double rounded = fma(x.head, std::numbers::log2e, kDoubleRounder);
  Double count = rounded - kDoubleRounder;
  Double exact = fma(count, -kLn2, x.head);
  auto r = Pair<Double>::sum(exact, fma(count, -kLn2Tail, x.tail));
  Double square = r.head * r.head, series = polynomial(r.head, kSeries);
  Double rest = fma(square, series, fma(r.tail, r.head, r.tail));
  return std::pair(Pair<Double>::sum(r.head, rest),
                   bitCast<int64_t>(bitCast<uint64_t>(rounded) -
                                    bitCast<uint64_t>(kDoubleRounder)));
}

template <typename Integer>
auto powerOfTwo(Integer n) {
  return bitCast<double>((bitCast<uint64_t>(n) + 1023) << 52);
}

template <typename Double>
Double expOfPair(Pair<Double> x) {
  constexpr double kOutOfRange = 750;
  Double tail = select(abs(x.head) < kOutOfRange, x.tail, 0.0);
  auto [p, n] = reduceExp<Double>(
      {atLeast(atMost(x.head, kOutOfRange), -kOutOfRange), tail});
  // 2^n may be no normal number, so it comes in two factors.
  auto half = n >> 1;
  Double scaled = (p + 1.0).head * powerOfTwo(half);
  return scaled * powerOfTwo(n - half);
}

/// With a relative error near 2^-64, which `pow` needs. For zero, infinity and
/// NaN only the head has a meaning.
template <typename Double>
Pair<Double> logAsPair(Double x) {
  // x = m 2^e with m in [sqrt(1/2), sqrt(2)).
  auto isSubnormal = x < std::numeric_limits<double>::min();
  auto bits = bitCast<uint64_t>(select(isSubnormal, x * 0x1p52, x));
  auto e =
      bitCast<int64_t>(bits - bitCast<uint64_t>(std::numbers::sqrt2 / 2)) >> 52;
  Double m = bitCast<double>(bits - bitCast<uint64_t>(e << 52));
  Double count =
      convert<double>(convert<int32_t>(select(isSubnormal, e - 52, e)));

  // log m = 2 (s + s^3 / 3 + s^5 / 5 + ...) for s = (m - 1) / (m + 1).
  constexpr auto kSeries =
      tabulate<12>([](size_t n) { return 1.0 / (2 * n + 5); });
  using Two = Pair<Double>;
  Double zero = constantLike(x, 0.0);
  Two below = {m - 1.0, zero};
  Two s = below / Two::sum(m, 1.0), square = s * s;
  Two third = {constantLike(x, 1.0 / 3), constantLike(x, 0x1p-54 / 3)};
  Two series = third + square.head * polynomial(square.head, kSeries);
  Two half = s * (square * series + 1.0);
  Two whole = Two{count, zero} * Two{kLn2, kLn2Tail};
  Two result = whole + Two{half.head * 2.0, half.tail * 2.0};

  Double head = select(x < kInfinity, result.head, x);
  return {select(x > 0.0, head, select(x == 0.0, -kInfinity, kNan)),
          result.tail};
}

/// The 192 bits of 2/pi from the one that is worth two quarter turns in a
/// product with the last bit of `bits`, as 32-bit digits from the lowest.
template <typename Bits>
std::vector<Bits> getTurnDigits(Bits bits) {
  // The first word is the integer part.
  constexpr std::array<uint64_t, 20> kWords = {
      0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0,
      0xDB6295993C439041, 0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0,
      0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
      0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
      0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7,
      0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA,
      0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};
  Bits position = (bits >> 52) - (1075 - 62);
  Bits first = position >> 6, shift = position & 63;
  auto getWord = [&](uint64_t offset) {
    Bits word = constantLike(bits, kWords[offset]);
    for (uint64_t index = 1; index + 3 < kWords.size(); ++index)
      word = select(first == index, kWords[index + offset], word);
    return word;
  };
  std::vector<Bits> digits;
  Bits lower = getWord(3);
  for (uint64_t offset : {2, 1, 0}) {
    Bits upper = getWord(offset), fill = lower >> 1 >> (shift ^ 63);
    Bits word = upper << shift | fill;
    digits.insert(digits.end(), {word & 0xFFFFFFFF, word >> 32});
    lower = upper;
  }
  return digits;
}

/// Payne and Hanek's reduction of x >= 0: the remainder after the nearest
/// number of quarter turns, and that number modulo 4.
template <typename Double>
auto countQuarterTurns(Double x) {
  auto bits = bitCast<uint64_t>(x);
  auto digits = getTurnDigits(bits);
  auto low = bits & 0xFFFFFFFF, high = (bits >> 32 & 0xFFFFF) | 0x100000;
  // The significand times the digits. Whole turns overflow.
  auto zero = constantLike(bits, uint64_t{0});
  auto lowCarry = zero, highCarry = zero, previous = zero;
  for (auto &digit : digits) {
    auto ofLow = digit * low + lowCarry;
    auto total = previous * high + highCarry + (ofLow & 0xFFFFFFFF);
    lowCarry = ofLow >> 32;
    highCarry = total >> 32;
    previous = std::exchange(digit, total);
  }

  auto top = convert<uint32_t>(digits.back());
  double worth = 0x1p-30;
  Pair<Double> fraction = {convert<double>(bitCast<int32_t>(top << 2) >> 2) *
                               worth,
                           constantLike(x, 0.0)};
  for (size_t index = digits.size() - 2; index > 0; --index)
    fraction = fraction + convert<double>(convert<uint32_t>(digits[index])) *
                              (worth *= 0x1p-32);
  auto r = fraction * Pair<Double>{std::numbers::pi / 2, 0x1.1a62633145c07p-54};
  auto isLarge = x > 0.75;
  return std::pair(
      Pair<Double>{select(isLarge, r.head, x), select(isLarge, r.tail, 0.0)},
      select(isLarge, (top + (1U << 29)) >> 30, 0U));
}

/// The bits of sin(x + `quarterTurns` pi / 2) for x >= 0.
template <typename Double>
auto shiftedSinBits(Double x, uint32_t quarterTurns) {
  constexpr auto kSine =
      tabulate<8>([](size_t n) { return alternate(n) / factorial(2 * n + 3); });
  constexpr auto kCosine =
      tabulate<9>([](size_t n) { return alternate(n) / factorial(2 * n + 2); });
  auto [r, turns] = countQuarterTurns(x);
  Double square = r.head * r.head;
  Double cosineRest = square * polynomial(square, kCosine);
  Double sineRest = square * polynomial(square, kSine);
  Double sine = r.head + fma(r.head, sineRest, fma(r.tail, cosineRest, r.tail));
  Double cosine = 1.0 + (cosineRest - r.head * r.tail);

  auto quadrant = convert<uint64_t>(turns + quarterTurns);
  Double magnitude = select((quadrant & 1) == 0, sine, cosine);
  return bitCast<uint64_t>(select(x < kInfinity, magnitude, kNan)) ^
         (quadrant >> 1 << 63);
}

} // namespace wide

template <Like<double> Double>
Double exp(Double x) {
  return wide::expOfPair<Double>({x, constantLike(x, 0.0)});
}

template <Like<double> Double>
Double log(Double x) {
  return wide::logAsPair(x).head;
}

template <Like<double> Double>
Double tanh(Double x) {
  constexpr double kRoundsToOne = 20;
  Double zero = constantLike(x, 0.0), a = atMost(abs(x), kRoundsToOne);
  auto [p, n] = wide::reduceExp<Double>({a + a, zero});
  Double power = wide::powerOfTwo(n);
  // e^2a - 1.
  Pair<Double> below = p * Pair<Double>{power, zero} + (power - 1.0);
  return copySign((below / (below + 2.0)).round(), x);
}

template <Like<double> Double>
Double erf(Double x) {
  using namespace wide;
  constexpr double kRoundsToOne = 6, kSlope = 2 * std::numbers::inv_sqrtpi;
  constexpr auto kSeries = tabulate<19>([](size_t n) {
    return n ? -alternate(n) * kSlope / (factorial(n) * (2 * n + 1))
             : 0x1.06eba8214db69p-3;
  });
  Double a = atMost(abs(x), kRoundsToOne);
  auto square = Pair<Double>::product(a, a);
  Double small = fma(polynomial(square.head, kSeries), a, a);

  // erfc(a) e^(a^2).
  Double above = a + 3.0;
  Double scaled =
      polynomial((a - 3.0) / above,
                 std::array{0x1.6e9827d229d2dp-3, -0x1.4e102b9cf8513p-2,
                            0x1.f6ff204105a04p-3, -0x1.336ffbef08b8ap-3,
                            0x1.258b13b00ec66p-4, -0x1.8fa58eb5ea92cp-6,
                            0x1.17c839090a469p-8, 0x1.73101f6d2e434p-11,
                            -0x1.39085f2b38287p-11, 0x1.7b9ef7977ceafp-15,
                            0x1.0cb2e63fe2177p-14, -0x1.af086905fc57fp-17,
                            -0x1.0cc37e8e915adp-17, 0x1.0e3fb74fdc507p-19,
                            0x1.56695202d55bcp-20, 0x1.d0badb83f2cadp-29});
  Double large = 1.0 - scaled / expOfPair(square);
  return copySign(select(a < 1.0, small, large), x);
}

template <Like<double> Double>
Double sin(Double x) {
  auto sign = bitCast<uint64_t>(x) & wide::kSign;
  return bitCast<double>(wide::shiftedSinBits(abs(x), 0) ^ sign);
}

template <Like<double> Double>
Double cos(Double x) {
  return bitCast<double>(wide::shiftedSinBits(abs(x), 1));
}

/// Has the special cases of C99.
template <Like<double> Double>
Double pow(Double x, Double y) {
  Pair<Double> exponent = {y, constantLike(y, 0.0)};
  return completePower<double>(
      x, y, wide::expOfPair(wide::logAsPair(abs(x)) * exponent));
}

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_WIDEELEMENTARY_H
