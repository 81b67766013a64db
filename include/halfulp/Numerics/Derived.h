// The elementary functions of N11 that are made from those of Elementary.h and
// WideElementary.h.
//
// Activations and losses use log1p and expm1, so those work in their operand's
// type. The others work in f64, where a few ulps of error do not show in an
// f32.

#ifndef HALFULP_NUMERICS_DERIVED_H
#define HALFULP_NUMERICS_DERIVED_H

#include "halfulp/Numerics/WideElementary.h"

namespace halfulp::numerics {

template <typename Number>
concept Real = Like<Number, float> || Like<Number, double>;

namespace detail {

template <Real Number>
using Element = std::conditional_t<Like<Number, float>, float, double>;

/// An f64 result, rounded to the type of `Number`.
template <Real Number>
Number narrowTo(auto result) {
  return convert<Element<Number>>(result);
}

/// log(x) times a constant, rounded once.
template <typename Double>
Double scaleLog(Double x, Pair<Double> factor) {
  Pair<Double> natural = wide::logAsPair(x);
  return select(abs(natural.head) < wide::kInfinity, (natural * factor).round(),
                natural.head);
}

/// e^a / 2, which is finite a little further than e^a is.
template <typename Double>
Double halfExp(Double a) {
  auto [head, tail] = Pair<Double>::sum(a, -wide::kLn2);
  return wide::expOfPair<Double>({head, tail - wide::kLn2Tail});
}

/// From here up, asinh and acosh are log(2x), and their squares are not needed.
inline constexpr double kHuge = 0x1p64;

} // namespace detail

template <Real Number>
Number log1p(Number x) {
  using T = detail::Element<Number>;
  Number sum = x + T{1};
  // The quotient restores what the sum lost of x.
  Number lost = (x - (sum - T{1})) / sum;
  return copySign(log(sum) + select(isNan(lost), T{0}, lost), x);
}

template <Real Number>
Number expm1(Number x) {
  using T = detail::Element<Number>;
  constexpr auto kSeries = [] {
    std::array<T, sizeof(T) == 4 ? 8 : 15> series{};
    for (size_t n = 0; n < series.size(); ++n)
      series[n] = 1 / wide::factorial(n + 2);
    return series;
  }();
  Number small = fma(polynomial(x, kSeries) * x, x, x);
  // Past ln 2, the difference loses at most one bit.
  Number large = exp(x) - T{1};
  return copySign(select(abs(x) < std::numbers::ln2_v<T>, small, large), x);
}

template <Real Number>
Number exp2(Number x) {
  if constexpr (Like<Number, float>)
    return detail::narrowExp2(convert<double>(x));
  else
    return wide::expOfPair(Pair<Number>{x, constantLike(x, 0.0)} *
                           Pair<Number>{wide::kLn2, wide::kLn2Tail});
}

template <Real Number>
Number log2(Number x) {
  if constexpr (Like<Number, float>)
    return select(x < 0.0F, detail::kNan,
                  convert<float>(detail::wideLog2(abs(x))));
  else
    return detail::scaleLog(x, {std::numbers::log2e, 0x1.777d0ffda0d24p-56});
}

template <Real Number>
Number log10(Number x) {
  constexpr double kLogOfTwo = std::numbers::ln2 / std::numbers::ln10;
  if constexpr (Like<Number, float>)
    return select(x < 0.0F, detail::kNan,
                  convert<float>(detail::wideLog2(abs(x)) * kLogOfTwo));
  else
    return detail::scaleLog(x, {std::numbers::log10e, 0x1.95355baaafad3p-57});
}

template <Real Number>
Number tan(Number x) {
  if constexpr (Like<Number, float>) {
    auto [sine, sineSign] = detail::shiftedSin(abs(x), 0.0);
    auto [cosine, cosineSign] = detail::shiftedSin(abs(x), 0.5);
    auto sign = (bitCast<uint32_t>(x) & 0x80000000U) ^ sineSign ^ cosineSign;
    return bitCast<float>(bitCast<uint32_t>(convert<float>(sine / cosine)) ^
                          sign);
  } else {
    Number sine = sin(x);
    return sine / cos(x);
  }
}

/// The angle of the point (x, y), with the special cases of C99.
template <Real Number>
Number atan2(Number y, Number x) {
  constexpr auto kSeries = wide::tabulate<24>(
      [](size_t n) { return wide::alternate(n) / (2 * n + 3); });
  auto rise = convert<double>(y), run = convert<double>(x);
  auto height = abs(rise), width = abs(run);
  auto isSteep = height > width;
  auto lesser = select(isSteep, width, height);
  auto greater = select(isSteep, height, width);
  auto ofEqual = select(greater == 0.0, 0.0, 1.0);
  auto slope = select(lesser == greater, ofEqual, lesser / greater);

  // The angle is `eighths` of a turn and atan(s), with |s| <= 1/2.
  auto isPastHalf = slope > 0.5;
  auto s = select(isPastHalf, (slope - 1.0) / (slope + 1.0), slope);
  auto eighths = select(isPastHalf, 1.0, 0.0);
  auto mirror = [&](auto condition, double twiceTheAxis) {
    eighths = select(condition, twiceTheAxis - eighths, eighths);
    s = select(condition, 0.0 - s, s);
  };
  mirror(isSteep, 2);
  mirror(bitCast<int64_t>(run) < 0, 4);

  auto square = s * s;
  auto rest = fma(square * polynomial(square, kSeries), s,
                  eighths * 0x1.1a62633145c07p-55);
  return detail::narrowTo<Number>(
      copySign(fma(eighths, std::numbers::pi / 4, s + rest), rise));
}

template <Real Number>
Number atan(Number x) {
  return atan2(x, constantLike(x, detail::Element<Number>{1}));
}

template <Real Number>
Number asin(Number x) {
  auto sine = convert<double>(x);
  return detail::narrowTo<Number>(
      atan2(sine, sqrt(fma(sine, 0.0 - sine, 1.0))));
}

template <Real Number>
Number acos(Number x) {
  auto cosine = convert<double>(x);
  return detail::narrowTo<Number>(
      atan2(sqrt(fma(cosine, 0.0 - cosine, 1.0)), cosine));
}

template <Real Number>
Number sinh(Number x) {
  constexpr auto kSeries = wide::tabulate<9>(
      [](size_t n) { return 1 / wide::factorial(2 * n + 3); });
  auto a = convert<double>(abs(x)), square = a * a, half = detail::halfExp(a);
  auto small = fma(square * polynomial(square, kSeries), a, a);
  auto large = half - 0.25 / half;
  return copySign(detail::narrowTo<Number>(select(a < 1.0, small, large)), x);
}

template <Real Number>
Number cosh(Number x) {
  auto half = detail::halfExp(convert<double>(abs(x)));
  return detail::narrowTo<Number>(half + 0.25 / half);
}

template <Real Number>
Number asinh(Number x) {
  auto a = convert<double>(abs(x)), square = a * a;
  auto isHuge = a > detail::kHuge;
  auto logarithm =
      log1p(select(isHuge, a, a + square / (1.0 + sqrt(square + 1.0))));
  return copySign(
      detail::narrowTo<Number>(logarithm + select(isHuge, wide::kLn2, 0.0)), x);
}

template <Real Number>
Number acosh(Number x) {
  auto above = convert<double>(x) - 1.0;
  auto isHuge = above > detail::kHuge;
  auto logarithm = log1p(
      select(isHuge, above, above + sqrt(fma(above, above, above + above))));
  auto result = logarithm + select(isHuge, wide::kLn2, 0.0);
  return detail::narrowTo<Number>(select(above < 0.0, wide::kNan, result));
}

template <Real Number>
Number atanh(Number x) {
  auto a = convert<double>(abs(x));
  auto twice = a + a;
  return copySign(detail::narrowTo<Number>(0.5 * log1p(twice / (1.0 - a))), x);
}

template <Real Number>
Number erfc(Number x) {
  constexpr double kVanishes = 28;
  auto signedX = convert<double>(x), a = atMost(abs(signedX), kVanishes);
  // erfc(a) e^(a^2) (1 + 2a) stays between 1 and 1.3.
  auto u = a / (a + 4.0);
  auto series =
      polynomial(fma(u, 2.0, -1.0),
                 std::array{0x1.dd2c8b74febf6p-2,   -0x1.7d8f1c4524744p-1,
                            0x1.8d4ecb405c605p-1,   -0x1.47938f4c73022p-1,
                            0x1.c0398cb6f176ep-2,   -0x1.00428c8fecad6p-2,
                            0x1.e1a956431b5cap-4,   -0x1.625ed096f6d54p-5,
                            0x1.63f2604cadb4dp-7,   -0x1.a2bee167b72bcp-11,
                            -0x1.77d6565e1160ep-11, 0x1.4dcdbd0a8ec32p-12,
                            -0x1.1ed4b70ef5053p-16, -0x1.09f480f2527p-15,
                            0x1.36af18b43a95fp-17,  0x1.229db39fffc53p-19,
                            -0x1.a689e1f21d6a5p-20, -0x1.635d3d9b7f64p-24,
                            0x1.e54d710de6f12p-23,  -0x1.50a4947d181fbp-29,
                            -0x1.e1517d8bf8bcap-26, -0x1.5f26185966756p-33,
                            0x1.fe660695248e6p-30});
  auto decay = wide::expOfPair(Pair<decltype(a)>::product(a, 0.0 - a));
  auto scaled = fma(u, series, 1.0);
  auto tail = scaled / fma(a, 2.0, 1.0) * decay;
  return detail::narrowTo<Number>(select(signedX < 0.0, 2.0 - tail, tail));
}

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_DERIVED_H
