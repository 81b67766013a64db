// The f32 elementary functions of N11, over the operations of Arithmetic.h.
//
// Each is within 2 ulp on every input. The polynomials are minimax fits, and
// scripts/fit_elementary.py prints them. The four that are hot in training stay
// in f32; sin, cos and pow work in f64, which keeps them simple.

#ifndef HALFULP_NUMERICS_ELEMENTARY_H
#define HALFULP_NUMERICS_ELEMENTARY_H

#include "halfulp/Numerics/Power.h"

#include <limits>
#include <numbers>
#include <utility>

namespace halfulp::numerics {
namespace detail {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kLn2 = std::numbers::ln2_v<float>;
/// ln 2 - kLn2.
inline constexpr float kLn2Tail = -0x1.05c61p-29F;

/// Adding one of these rounds to an integer, which the sum's low bits hold.
inline constexpr float kRounder = 0x1.8p23F;
inline constexpr double kDoubleRounder = 0x1.8p52;

/// The integer n nearest to x / ln 2, and the bits whose exponent field is
/// `n + bias`, modulo 512.
template <typename Float>
auto countDoublings(Float x, float bias) {
  Float rounded = fma(x, std::numbers::log2e_v<float>, kRounder + bias);
  Float count = rounded - (kRounder + bias);
  return std::pair(count, bitCast<uint32_t>(rounded) << 23);
}

/// e^r for |r| <= ln 2 / 2.
template <typename Float>
Float reducedExp(Float r) {
  return polynomial(r, std::array{1.0F, 1.0F, 0x1.fffffcp-2F, 0x1.555492p-3F,
                                  0x1.5558aep-5F, 0x1.12397ep-7F,
                                  0x1.6a4e92p-10F});
}

/// Two factors of e^x for |x| <= 20, the second a power of two. It leaves out
/// the tail of ln 2, which is lost in `1 - e^-|x|` and the like.
template <typename Float>
std::pair<Float, Float> moderateExp(Float x) {
  auto [count, power] = countDoublings(x, 127);
  return {reducedExp(fma(count, -kLn2, x)), bitCast<float>(power)};
}

/// x / pi + `offset` as the nearest integer, in the low bits of the second
/// result, and a remainder of magnitude at most 0.51, for an f32 x >= 0.
template <typename Float>
auto countHalfTurns(Float x, double offset) {
  // Payne and Hanek's reduction. From `start` up, every f32 is a multiple of so
  // large a power of two that the leading bits of 1/pi add only whole turns.
  // Without them the product stays below 2^46 and is right to 2^-60.
  struct Window {
    float start;
    double head, tail;
  };
  constexpr std::array<Window, 4> kWindows = {{
      {0x1p46F, 0x1.b727220a94fe1p-24, 0x1.d5f47d4d37703p-79},
      {0x1p68F, 0x1.054a7f09d5f48p-47, -0x1.596447e493ad5p-102},
      {0x1p90F, 0x1.f09d5f47d4d37p-67, 0x1.c0db6295993c4p-121},
      {0x1p112F, 0x1.d1f534ddc0db6p-89, 0x1.4acc9e21c821p-144},
  }};
  auto wide = convert<double>(x);
  decltype(wide) head = 0x1.45f306dc9c883p-2;
  decltype(wide) tail = -0x1.6b01ec5417056p-56;
  for (const Window &window : kWindows) {
    auto isReached = x >= window.start;
    head = select(isReached, window.head, head);
    tail = select(isReached, window.tail, tail);
  }

  auto rounded = fma(wide, head, offset) + kDoubleRounder;
  auto remainder = fma(wide, head, offset - (rounded - kDoubleRounder));
  return std::pair(fma(wide, tail, remainder), bitCast<uint64_t>(rounded));
}

/// sin(x + pi * offset) for an f32 x >= 0, as an f64 and the f32 sign bit that
/// flips it.
template <typename Float>
auto shiftedSin(Float x, double offset) {
  auto [r, halfTurns] = countHalfTurns(x, offset);
  auto sine =
      r * polynomial(r * r,
                     std::array{0x1.921fb544141f5p1, -0x1.4abbce4ac3ffbp2,
                                0x1.466bbe95564dfp1, -0x1.32d0d950e314ep-1,
                                0x1.50074fe870c56p-4, -0x1.cb48f474977eap-8});
  return std::pair(sine, convert<uint32_t>(halfTurns) << 31);
}

/// The bits of the same, as an f32.
template <typename Float>
auto shiftedSinBits(Float x, double offset) {
  auto [sine, sign] = shiftedSin(x, offset);
  return bitCast<uint32_t>(convert<float>(sine)) ^ sign;
}

/// log2(x) in f64 for an f32 x >= 0, with a relative error near 2^-38.
template <typename Float>
auto wideLog2(Float x) {
  // x = m 2^e with m in [sqrt(1/2), sqrt(2)). In f64, no f32 is subnormal.
  auto wide = convert<double>(x);
  auto bits = bitCast<int64_t>(wide);
  auto e = (bits - bitCast<int64_t>(std::numbers::sqrt2 / 2)) >> 52;
  auto m = bitCast<double>(bits - (e << 52));

  auto below = m - 1.0;
  auto s = below / (m + 1.0);
  auto series =
      polynomial(s * s, std::array{0x1.71547652bee9bp1, 0x1.ec709d12154c3p-1,
                                   0x1.2777806956db7p-1, 0x1.a58d4fd20b792p-2,
                                   0x1.5cec429433d86p-2});
  auto result = fma(s, series, convert<double>(convert<int32_t>(e)));
  result = select(x < kInfinity, result, wide);
  return select(x == 0.0F, -double{kInfinity}, result);
}

/// 2^z for an f64 z, as an f32.
template <typename Double>
auto narrowExp2(Double z) {
  constexpr double kBiasedRounder = kDoubleRounder + 1023;
  z = atLeast(atMost(z, 200.0), -200.0);
  Double rounded = z + kBiasedRounder;
  Double series =
      polynomial(z - (rounded - kBiasedRounder),
                 std::array{1.0, 0x1.62e42fef89d12p-1, 0x1.ebfbdff8ede24p-3,
                            0x1.c6b08dced47cdp-5, 0x1.3b2ab5ed77b63p-7,
                            0x1.5d874d05fa57dp-10, 0x1.430aa87680a1fp-13,
                            0x1.00d853cbfe12p-16, 0x1.61c4fc7ae887dp-20});
  return convert<float>(series *
                        bitCast<double>(bitCast<uint64_t>(rounded) << 52));
}

} // namespace detail

template <Like<float> Float>
Float exp(Float x) {
  using namespace detail;
  constexpr float kVanishes = -104;
  constexpr float kOverflows = 89;
  Float clamped = atLeast(atMost(x, kOverflows), kVanishes);
  auto [count, power] = countDoublings(clamped, 2 * 127);
  Float r = fma(count, -kLn2Tail, fma(count, -kLn2, clamped));

  // 2^count may be no normal number, so it comes in two factors, and only the
  // last product rounds. A masked score's exp(-inf) multiplies by zero, because
  // x86 is slow to underflow.
  Float last = select(x < 0.0F, 0x1p-32F, 0x1p32F);
  Float first = bitCast<float>(power - bitCast<uint32_t>(last));
  Float scaled = reducedExp(r) * first;
  return scaled * select(x > kVanishes, last, 0.0F);
}

template <Like<float> Float>
Float log(Float x) {
  using namespace detail;
  // x = (1 + f) 2^e with 1 + f in [2/3, 4/3).
  auto isSubnormal = x < std::numeric_limits<float>::min();
  auto bits = bitCast<uint32_t>(select(isSubnormal, x * 0x1p23F, x));
  auto e = bitCast<int32_t>(bits - bitCast<uint32_t>(2.0F / 3)) >> 23;
  Float f = bitCast<float>(bits - bitCast<uint32_t>(e << 23)) - 1.0F;

  Float series =
      polynomial(f, std::array{-0x1.ffffd6p-2F, 0x1.5554fcp-2F, -0x1.00145p-2F,
                               0x1.99d3a8p-3F, -0x1.503884p-3F, 0x1.1ea94cp-3F,
                               -0x1.3b0e5cp-3F, 0x1.1f243cp-3F});
  Float ofFraction = fma(series * f, f, f);
  Float exponent = convert<float>(select(isSubnormal, e - 23, e));
  Float result = select(x < kInfinity, fma(exponent, kLn2, ofFraction), x);
  return select(x > 0.0F, result, select(x == 0.0F, -kInfinity, kNan));
}

template <Like<float> Float>
Float tanh(Float x) {
  constexpr float kRoundsToOne = 10;
  Float a = atMost(abs(x), kRoundsToOne);

  Float square = a * a;
  Float series = polynomial(square, std::array{-0x1.555532p-2F, 0x1.1106f6p-3F,
                                               -0x1.b835a4p-5F, 0x1.51f8cep-6F,
                                               -0x1.750ce2p-8F});
  Float small = fma(series * square, a, a);

  auto [fraction, power] = detail::moderateExp(a + a);
  Float large = 1.0F - 2.0F / fma(fraction, power, 1.0F);
  return copySign(select(a < 0.625F, small, large), x);
}

template <Like<float> Float>
Float erf(Float x) {
  constexpr float kRoundsToOne = 4;
  Float a = atMost(abs(x), kRoundsToOne);

  Float series = polynomial(a * a, std::array{0x1.06eba8p-3F, -0x1.81273ep-2F,
                                              0x1.ce2ce6p-4F, -0x1.b7f71ap-6F,
                                              0x1.53f224p-8F, -0x1.a3515ep-11F,
                                              0x1.4771fcp-14F});
  Float small = fma(series, a, a);

  Float logOfComplement = polynomial(
      a - 1.0F, std::array{-0x1.d97fcp0F, -0x1.51c988p1F, -0x1.afb44ap-1F,
                           -0x1.520508p-5F, 0x1.35bcdp-7F, -0x1.8426b2p-10F,
                           0x1.792c04p-14F});
  auto [fraction, power] = detail::moderateExp(logOfComplement);
  Float large = 1.0F - fraction * power;
  return copySign(select(a < 1.0F, small, large), x);
}

template <Like<float> Float>
Float sin(Float x) {
  auto sign = bitCast<uint32_t>(x) & 0x80000000U;
  return bitCast<float>(detail::shiftedSinBits(abs(x), 0.0) ^ sign);
}

template <Like<float> Float>
Float cos(Float x) {
  return bitCast<float>(detail::shiftedSinBits(abs(x), 0.5));
}

/// Has the special cases of C99.
template <Like<float> Float>
Float pow(Float x, Float y) {
  auto logarithm = detail::wideLog2(abs(x));
  return completePower<float>(
      x, y, detail::narrowExp2(logarithm * convert<double>(y)));
}

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_ELEMENTARY_H
