#include "halfulp/Numerics/Elementary.h"

#include "Harness.h"
#include "halfulp/Numerics/CoarseExp.h"
#include "halfulp/Numerics/Derived.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

#include <random>

namespace halfulp::numerics::test {
namespace {

/// In units of f32's spacing at `exact`. A wrong sign, NaN, zero or infinity is
/// infinitely wrong.
double measureError(float computed, double exact) {
  auto nearest = static_cast<float>(exact);
  if (!std::isfinite(nearest) || !std::isfinite(computed) || exact == 0 ||
      std::signbit(computed) != std::signbit(exact))
    return isSame(computed, nearest) ? 0 : INFINITY;
  constexpr uint64_t kExponentField = 0x7FF0000000000000;
  auto binade =
      std::bit_cast<double>(std::bit_cast<uint64_t>(exact) & kExponentField);
  return std::fabs(computed - exact) / (std::max(binade, 0x1p-126) * 0x1p-23);
}

struct Function {
  const char *name;
  float (*definition)(float);
  double (*exact)(double);
  /// The bound that docs/numerics.md states.
  double ulps;

  std::string getOp() const {
    return std::string("math.") + name + " %a : !in";
  }
};

class Elementary : public testing::TestWithParam<Function> {};

TEST_P(Elementary, IsAccurate) {
  const Function &function = GetParam();
  Kernel kernel(function.getOp(), "f32", "f32");
  double worst = 0;
  float worstInput = 0;
  sweep([&](const std::vector<float> &inputs) {
    std::vector<float> results = kernel.run<float>(inputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      double error = measureError(results[i], function.exact(inputs[i]));
      if (error > worst)
        std::tie(worst, worstInput) = std::pair(error, inputs[i]);
    }
  });
  std::printf("%s: %.4f ulp at %a\n", function.name, worst, worstInput);
  EXPECT_LE(worst, function.ulps);
}

TEST_P(Elementary, HasTheBitsOfItsDefinitionAtAnyWidth) {
  std::vector<float> inputs = getSample(), expected(inputs.size());
  llvm::transform(inputs, expected.begin(), GetParam().definition);
  for (int lanes : {0, 3, 16}) {
    Kernel kernel(GetParam().getOp(), "f32", "f32", lanes);
    std::vector<float> results = kernel.run<float>(inputs);
    for (size_t i = 0; i < inputs.size(); ++i)
      ASSERT_PRED2(isSame, results[i], expected[i])
          << inputs[i] << " in " << lanes << " lanes";
  }
}

INSTANTIATE_TEST_SUITE_P(
    Numerics, Elementary,
    testing::Values(Function{"exp", exp<float>, std::exp, 0.9},
                    Function{"log", log<float>, std::log, 1.07},
                    Function{"tanh", tanh<float>, std::tanh, 1.37},
                    Function{"erf", erf<float>, std::erf, 1.05},
                    Function{"sin", sin<float>, std::sin, 0.501},
                    Function{"cos", cos<float>, std::cos, 0.501},
                    Function{"log1p", log1p<float>, std::log1p, 1.67},
                    Function{"expm1", expm1<float>, std::expm1, 1.8},
                    Function{"exp2", exp2<float>, std::exp2, 0.52},
                    Function{"log2", log2<float>, std::log2, 0.501},
                    Function{"log10", log10<float>, std::log10, 0.501},
                    Function{"tan", tan<float>, std::tan, 0.51},
                    Function{"asin", asin<float>, std::asin, 0.501},
                    Function{"acos", acos<float>, std::acos, 0.501},
                    Function{"atan", atan<float>, std::atan, 0.501},
                    Function{"sinh", sinh<float>, std::sinh, 0.501},
                    Function{"cosh", cosh<float>, std::cosh, 0.501},
                    Function{"asinh", asinh<float>, std::asinh, 0.501},
                    Function{"acosh", acosh<float>, std::acosh, 0.501},
                    Function{"atanh", atanh<float>, std::atanh, 0.501},
                    Function{"erfc", erfc<float>, std::erfc, 0.501}),
    [](const auto &test) { return test.param.name; });

TEST(ElementaryLimits, AreExact) {
  EXPECT_EQ(exp(0.0F), 1);
  EXPECT_EQ(cos(0.0F), 1);
  EXPECT_EQ(tanh(INFINITY), 1);
  EXPECT_EQ(erf(-INFINITY), -1);
  EXPECT_EQ(expm1(-INFINITY), -1);
  EXPECT_EQ(erfc(0.0), 1);
  EXPECT_EQ(cosh(0.0), 1);
}

TEST(ElementaryLimits, PowersOfTheBaseAreExact) {
  for (int n = -1074; n <= 1023; ++n) {
    ASSERT_EQ(exp2<double>(n), std::ldexp(1.0, n));
    ASSERT_EQ(log2(std::ldexp(1.0, n)), n);
  }
  for (int n = -149; n <= 127; ++n) {
    ASSERT_EQ(exp2<float>(n), std::ldexp(1.0F, n));
    ASSERT_EQ(log2(std::ldexp(1.0F, n)), n);
  }
  double power = 1;
  for (int n = 0; n <= 22; ++n, power *= 10) {
    ASSERT_EQ(log10(power), n);
    ASSERT_EQ(log10<float>(power), n);
  }
}

/// Every pair of edge cases, and pairs of unrelated numbers.
std::pair<std::vector<float>, std::vector<float>> getPairs() {
  std::vector<float> edges = getEdgeCases(), first = getSample();
  std::vector<float> second = first;
  std::shuffle(second.begin(), second.end(),
               std::mt19937(1)); // NOLINT: a test must repeat
  for (float x : edges) {
    first.insert(first.end(), edges.size(), x);
    llvm::append_range(second, edges);
  }
  return {first, second};
}

TEST(Atan2, IsAccurate) {
  auto [rises, runs] = getPairs();
  Kernel kernel("math.atan2 %a, %b : !in", "f32", "f32");
  std::vector<float> results = kernel.run<float>(rises, runs);
  for (auto [y, x, result] : llvm::zip_equal(rises, runs, results))
    ASSERT_LE(measureError(result, std::atan2(double{y}, double{x})), 0.501)
        << y << ", " << x;
}

TEST(Fmod, IsExact) {
  auto [dividends, divisors] = getPairs();
  Kernel kernel("arith.remf %a, %b : !in", "f32", "f32");
  std::vector<float> results = kernel.run<float>(dividends, divisors);
  for (auto [x, y, result] : llvm::zip_equal(dividends, divisors, results))
    ASSERT_PRED2(isSame, result, std::fmod(x, y)) << x << ", " << y;
}

TEST(CoarseExp, IsAccurate) {
  double worst = 0;
  sweep([&](const std::vector<float> &inputs) {
    for (float x : inputs) {
      double computed = coarseExp(x);
      if (std::fabs(x) <= 87)
        worst = std::max(worst, std::fabs(computed / std::exp(double{x}) - 1));
      else if (x < 0)
        ASSERT_TRUE(computed >= 0 && computed <= (x <= -88 ? 0 : 0x1p-125))
            << x;
    }
  });
  std::printf("coarse exp: 2^%.2f\n", std::log2(worst));
  EXPECT_LT(worst, 0x1p-15);
}

TEST(CoarseExp, HasExactLimits) {
  EXPECT_EQ(coarseExp(0.0F), 1);
  EXPECT_EQ(coarseExp(-0.0F), 1);
  EXPECT_PRED2(isSame, coarseExp(-INFINITY), 0.0F);
  // The payload of a NaN becomes the power of two, which may be 0 or infinite.
  for (uint32_t payload = 0; payload < 512; ++payload)
    EXPECT_TRUE(
        std::isnan(coarseExp(std::bit_cast<float>(0x7FC00000 + payload))));
}

/// Checks compiled code against the definition, and both against f64.
void checkPowers(const std::vector<float> &bases,
                 const std::vector<float> &exponents) {
  Kernel kernel("math.powf %a, %b : !in", "f32", "f32");
  std::vector<float> results = kernel.run<float>(bases, exponents);
  double worst = 0;
  for (auto [x, y, result] : llvm::zip_equal(bases, exponents, results)) {
    ASSERT_PRED2(isSame, result, pow(x, y)) << x << " ^ " << y;
    double error = measureError(result, std::pow(double{x}, double{y}));
    ASSERT_LE(error, y == 3 ? 1.5 : 0.52) << x << " ^ " << y;
    worst = std::max(worst, error);
  }
  std::printf("pow: %.4f ulp\n", worst);
}

TEST(Pow, HasTheSpecialCasesOfC99) {
  std::vector<float> edges = getEdgeCases(), bases, exponents;
  for (float x : edges) {
    bases.insert(bases.end(), edges.size(), x);
    llvm::append_range(exponents, edges);
  }
  checkPowers(bases, exponents);
}

TEST(Pow, IsAccurateOverTheWholeRangeOfResults) {
  std::mt19937 generator(1); // NOLINT: a test must repeat
  std::uniform_real_distribution<float> logarithm(-152, 130), nearOne(0.5, 2);
  std::vector<float> bases = getSample(), exponents;
  // An error in the logarithm counts most where the exponent is largest.
  std::generate_n(std::back_inserter(bases), 1 << 20,
                  [&] { return nearOne(generator); });
  for (float x : bases) {
    float y = logarithm(generator) / std::log2(std::fabs(x));
    exponents.push_back(x < 0 ? std::round(y) : y);
  }
  checkPowers(bases, exponents);
}

/// Sweeps one argument, while the other is fixed.
void checkPowersAlong(std::optional<float> base,
                      std::optional<float> exponent) {
  Kernel kernel("math.powf %a, %b : !in", "f32", "f32");
  double worst = 0;
  sweep([&](const std::vector<float> &inputs) {
    auto fill = [&](std::optional<float> fixed) {
      return fixed ? std::vector(inputs.size(), *fixed) : inputs;
    };
    std::vector<float> bases = fill(base), exponents = fill(exponent);
    std::vector<float> results = kernel.run<float>(bases, exponents);
    for (auto [x, y, result] : llvm::zip_equal(bases, exponents, results))
      if (y != 3)
        worst = std::max(worst,
                         measureError(result, std::pow(double{x}, double{y})));
  });
  std::printf("pow, %s %g: %.4f ulp\n", base ? "base" : "exponent",
              base ? *base : *exponent, worst);
  EXPECT_LE(worst, 0.52);
}

TEST(Pow, IsAccurateForEveryBase) {
  checkPowersAlong(std::nullopt, -0.5F);
  checkPowersAlong(std::nullopt, 37.0F);
}

/// The bases of rotary embeddings and of Adam's bias correction.
TEST(Pow, IsAccurateForEveryExponent) {
  checkPowersAlong(10000.0F, std::nullopt);
  checkPowersAlong(0.999F, std::nullopt);
}

TEST(Pow, MultipliesForSmallWholeExponents) {
  for (float x : getSample()) {
    ASSERT_PRED2(isSame, pow(x, 1.0F), x);
    ASSERT_PRED2(isSame, pow(x, 2.0F), x * x);
    ASSERT_PRED2(isSame, pow(x, 3.0F), (x * x) * x);
  }
}

TEST(Pow, IsExactWhereItsResultIsRepresentable) {
  EXPECT_EQ(pow(10.0F, 10.0F), 1e10F);
  EXPECT_EQ(pow(-3.0F, 15.0F), -14348907);
  EXPECT_EQ(pow(6561.0F, 0.25F), 9);
  EXPECT_EQ(pow(2.0F, -149.0F), 0x1p-149F);
}

} // namespace
} // namespace halfulp::numerics::test
