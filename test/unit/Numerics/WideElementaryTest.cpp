#include "halfulp/Numerics/WideElementary.h"

#include "Harness.h"
#include "halfulp/Numerics/Derived.h"
#include "gtest/gtest.h"

#include <cfloat>
#include <random>

namespace halfulp::numerics::test {
namespace {

bool isSameDouble(double a, double b) {
  return (std::isnan(a) && std::isnan(b)) ||
         std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

/// In units of f64's spacing at `exact`. A wrong sign, NaN, zero or infinity is
/// infinitely wrong.
double measureError(double computed, long double exact) {
  auto nearest = static_cast<double>(exact);
  if (!std::isfinite(nearest) || !std::isfinite(computed) || exact == 0 ||
      std::signbit(computed) != std::signbit(exact))
    return isSameDouble(computed, nearest) ? 0 : INFINITY;
  return std::fabs(computed - exact) /
         std::ldexp(1.0L, std::max(std::ilogb(exact), -1022) - 52);
}

/// The last is the f64 nearest to a multiple of pi / 2.
constexpr double kEdges[] = {0,          0x1p-1074,
                             0x1p-1022,  0.5,
                             0.75,       1,
                             2,          5,
                             6,          20,
                             M_PI,       M_PI_2,
                             27.2,       709.78,
                             710.47,     745.1,
                             0x1p52 + 1, 0x1p53,
                             DBL_MAX,    INFINITY,
                             NAN,        0x1.6ac5b262ca1ffp849};

std::vector<double> getEdges() {
  std::vector<double> edges;
  for (double edge : kEdges)
    for (double near :
         {std::nextafter(edge, 0), edge, std::nextafter(edge, INFINITY)})
      edges.insert(edges.end(), {near, -near});
  return edges;
}

/// Half are any bits, and half are of moderate size.
std::vector<double> draw(uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> numbers;
  while (numbers.size() < 400'000) {
    double fraction = static_cast<int64_t>(random()) * 0x1p-63;
    numbers.push_back(
        std::ldexp(fraction, static_cast<int>(random() % 14) - 3));
    numbers.push_back(std::bit_cast<double>(random()));
  }
  return numbers;
}

struct Function {
  const char *name;
  double (*definition)(double);
  long double (*exact)(long double);
  /// The bound that docs/numerics.md states.
  double ulps;
};

class WideElementary : public testing::TestWithParam<Function> {};

TEST_P(WideElementary, IsAccurateAndHasTheBitsOfItsDefinition) {
  const Function &function = GetParam();
  std::vector<double> inputs = draw(0);
  std::ranges::copy(getEdges(), inputs.begin());
  Kernel kernel(std::string("math.") + function.name + " %a : !in", "f64",
                "f64", 4);
  std::vector<double> results = kernel.run<double>(inputs);
  double worst = 0, worstInput = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_PRED2(isSameDouble, results[i], function.definition(inputs[i]))
        << inputs[i];
    double error = measureError(results[i], function.exact(inputs[i]));
    if (error > worst)
      std::tie(worst, worstInput) = std::pair(error, inputs[i]);
  }
  std::printf("%s: %.4f ulp at %a\n", function.name, worst, worstInput);
  EXPECT_LT(worst, function.ulps);
}

INSTANTIATE_TEST_SUITE_P(
    Numerics, WideElementary,
    testing::Values(Function{"exp", exp<double>, std::exp, 1},
                    Function{"log", log<double>, std::log, 1},
                    Function{"tanh", tanh<double>, std::tanh, 1},
                    Function{"erf", erf<double>, std::erf, 1},
                    Function{"sin", sin<double>, std::sin, 1.5},
                    Function{"cos", cos<double>, std::cos, 1.5},
                    Function{"log1p", log1p<double>, std::log1p, 2},
                    Function{"expm1", expm1<double>, std::expm1, 1.5},
                    Function{"exp2", exp2<double>, std::exp2, 1},
                    Function{"log2", log2<double>, std::log2, 1},
                    Function{"log10", log10<double>, std::log10, 1},
                    Function{"tan", tan<double>, std::tan, 3},
                    Function{"asin", asin<double>, std::asin, 2.5},
                    Function{"acos", acos<double>, std::acos, 2},
                    Function{"atan", atan<double>, std::atan, 1.5},
                    Function{"sinh", sinh<double>, std::sinh, 2},
                    Function{"cosh", cosh<double>, std::cosh, 1.5},
                    Function{"asinh", asinh<double>, std::asinh, 2},
                    Function{"acosh", acosh<double>, std::acosh, 2},
                    Function{"atanh", atanh<double>, std::atanh, 2.5},
                    Function{"erfc", erfc<double>, std::erfc, 3.5}),
    [](const testing::TestParamInfo<Function> &info) {
      return info.param.name;
    });

void addPairsOfEdges(std::vector<double> &first, std::vector<double> &second) {
  for (double x : getEdges())
    for (double y : getEdges()) {
      first.push_back(x);
      second.push_back(y);
    }
}

TEST(WideAtan2, IsAccurateAndHasTheBitsOfItsDefinition) {
  std::vector<double> rises = draw(1), runs = draw(2);
  addPairsOfEdges(rises, runs);
  Kernel kernel("math.atan2 %a, %b : !in", "f64", "f64", 4);
  std::vector<double> results = kernel.run<double>(rises, runs);
  for (size_t i = 0; i < rises.size(); ++i) {
    long double y = rises[i], x = runs[i];
    ASSERT_PRED2(isSameDouble, results[i], atan2<double>(y, x))
        << y << " " << x;
    ASSERT_LT(measureError(results[i], std::atan2(y, x)), 2.5) << y << " " << x;
  }
}

TEST(WideFmod, IsExact) {
  std::vector<double> dividends = draw(1), divisors = draw(2);
  addPairsOfEdges(dividends, divisors);
  Kernel kernel("arith.remf %a, %b : !in", "f64", "f64", 4);
  std::vector<double> results = kernel.run<double>(dividends, divisors);
  for (size_t i = 0; i < dividends.size(); ++i)
    ASSERT_PRED2(isSameDouble, results[i], std::fmod(dividends[i], divisors[i]))
        << dividends[i] << " " << divisors[i];
}

TEST(WidePower, IsAccurateAndHasTheBitsOfItsDefinition) {
  std::vector<double> bases = draw(1), exponents = draw(2);
  // Most pairs overflow or vanish, so spread some over the range of results.
  for (size_t i = 0; i < bases.size(); i += 4) {
    bases[i] = std::fabs(bases[i]);
    exponents[i] /= std::log(bases[i]);
    exponents[i + 2] = std::round(exponents[i + 2]);
  }
  addPairsOfEdges(bases, exponents);
  Kernel kernel("math.powf %a, %b : !in", "f64", "f64", 4);
  std::vector<double> results = kernel.run<double>(bases, exponents);
  for (size_t i = 0; i < bases.size(); ++i) {
    long double x = bases[i], y = exponents[i];
    ASSERT_PRED2(isSameDouble, results[i], pow<double>(x, y)) << x << " " << y;
    // A cube is two products.
    ASSERT_LT(measureError(results[i], std::pow(x, y)), y == 3 ? 1.5 : 1)
        << x << " " << y;
  }
}

} // namespace
} // namespace halfulp::numerics::test
