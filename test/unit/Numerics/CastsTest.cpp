#include "Harness.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

#include <bit>
#include <cmath>
#include <numeric>

using llvm::APFloat;
using llvm::APInt;

namespace halfulp::numerics::test {
namespace {

constexpr llvm::RoundingMode kNearest = APFloat::rmNearestTiesToEven;

/// The parameter is the narrow type's name.
class NarrowCast : public testing::TestWithParam<std::string> {
protected:
  const llvm::fltSemantics &semantics =
      GetParam() == "bf16" ? APFloat::BFloat() : APFloat::IEEEhalf();

  APFloat decode(uint16_t bits) const { return {semantics, APInt(16, bits)}; }

  bool isRounded(uint16_t bits, APFloat exact) const {
    bool isInexact = false;
    exact.convert(semantics, kNearest, &isInexact);
    return exact.isNaN() ? decode(bits).isNaN()
                         : exact.bitcastToAPInt() == bits;
  }

  static std::vector<uint16_t> getEveryNumber() {
    std::vector<uint16_t> numbers(1 << 16);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  /// Every tie between two narrow numbers, and its neighbours in `Float`.
  template <typename Float>
  std::vector<Float> getTies() const {
    std::vector<Float> ties;
    for (uint16_t bits = 0; decode(bits).isFinite(); ++bits) {
      double low = decode(bits).convertToDouble();
      double high = decode(bits + 1).convertToDouble();
      if (std::isinf(high))
        high = 2 * low - decode(bits - 1).convertToDouble();
      auto tie = static_cast<Float>((low + high) / 2);
      for (Float x : {std::nextafter(tie, Float{0}), tie,
                      std::nextafter(tie, Float{INFINITY})})
        ties.insert(ties.end(), {x, -x});
    }
    return ties;
  }

  template <typename Float>
  void checkNarrowing(const Kernel &kernel, const std::vector<Float> &inputs) {
    std::vector<uint16_t> results = kernel.run<uint16_t>(inputs);
    for (auto [x, bits] : llvm::zip_equal(inputs, results))
      ASSERT_TRUE(isRounded(bits, APFloat(x))) << std::hexfloat << x;
  }

  /// Tries a tie, and one off it, below each leading bit.
  template <typename Integer>
  void checkFromInteger() {
    constexpr unsigned kWidth = 8 * sizeof(Integer);
    constexpr bool kIsSigned = std::is_signed_v<Integer>;
    unsigned precision = APFloat::semanticsPrecision(semantics);
    std::vector<Integer> inputs = {0};
    for (unsigned leading = 0; leading < kWidth; ++leading) {
      uint64_t power = uint64_t{1} << leading;
      for (uint64_t halves : {0, 1, 3})
        for (uint64_t offset : {-1, 0, 1}) {
          uint64_t x = power + halves * (power >> precision) + offset;
          inputs.insert(inputs.end(), {Integer(x), Integer(-x)});
        }
    }

    Kernel kernel(kIsSigned ? "arith.sitofp %a : !in to !out"
                            : "arith.uitofp %a : !in to !out",
                  "i" + std::to_string(kWidth), GetParam());
    std::vector<uint16_t> results = kernel.run<uint16_t>(inputs);
    for (auto [x, bits] : llvm::zip_equal(inputs, results)) {
      APFloat expected(semantics);
      expected.convertFromAPInt(APInt(kWidth, x, kIsSigned), kIsSigned,
                                kNearest);
      ASSERT_TRUE(isRounded(bits, expected)) << x;
    }
  }
};

TEST_P(NarrowCast, WidensExactly) {
  Kernel kernel("arith.extf %a : !in to !out", GetParam(), "f32");
  std::vector<float> results = kernel.run<float>(getEveryNumber());
  for (uint16_t bits : getEveryNumber())
    ASSERT_PRED2(isSame, results[bits], decode(bits).convertToFloat());
}

TEST_P(NarrowCast, RoundsF32ToNearestEven) {
  Kernel kernel("arith.truncf %a : !in to !out", "f32", GetParam());
  checkNarrowing(kernel, getTies<float>());
  sweep([&](const std::vector<float> &inputs) {
    if (!HasFailure())
      checkNarrowing(kernel, inputs);
  });
}

TEST_P(NarrowCast, RoundsF64Once) {
  Kernel kernel("arith.truncf %a : !in to !out", "f64", GetParam());
  std::vector<double> inputs = getTies<double>();
  llvm::append_range(inputs, getEdgeCases());
  inputs.insert(inputs.end(), {1e300, -1e300, 1e-300, -1e-300});
  checkNarrowing(kernel, inputs);
}

TEST_P(NarrowCast, RoundsIntegersOnce) {
  checkFromInteger<int16_t>();
  checkFromInteger<int32_t>();
  checkFromInteger<uint32_t>();
  checkFromInteger<int64_t>();
  checkFromInteger<uint64_t>();
}

TEST_P(NarrowCast, SurroundsArithmetic) {
  Kernel kernel("arith.divf %a, %b : !in", GetParam(), GetParam());
  std::vector<uint16_t> dividends = getEveryNumber(), divisors;
  for (uint16_t bits : dividends)
    divisors.push_back(bits * 40503U);
  std::vector<uint16_t> results = kernel.run<uint16_t>(dividends, divisors);
  for (auto [a, b, bits] : llvm::zip_equal(dividends, divisors, results))
    ASSERT_TRUE(isRounded(bits, decode(a) / decode(b))) << a << " / " << b;
}

INSTANTIATE_TEST_SUITE_P(Numerics, NarrowCast, testing::Values("bf16", "f16"),
                         [](const auto &test) { return test.param; });

/// APFloat saturates too, and gives 0 for NaN.
template <typename Float, typename Integer>
void checkToInteger() {
  constexpr unsigned kWidth = 8 * sizeof(Integer);
  constexpr bool kIsSigned = std::is_signed_v<Integer>;
  Kernel kernel(kIsSigned ? "arith.fptosi %a : !in to !out"
                          : "arith.fptoui %a : !in to !out",
                "f" + std::to_string(8 * sizeof(Float)),
                "i" + std::to_string(kWidth));
  std::vector<Float> inputs;
  llvm::append_range(inputs, getEdgeCases());
  std::vector<Integer> results = kernel.run<Integer>(inputs);
  for (auto [x, result] : llvm::zip_equal(inputs, results)) {
    llvm::APSInt expected(kWidth, !kIsSigned);
    bool isExact = false;
    APFloat(x).convertToInteger(expected, APFloat::rmTowardZero, &isExact);
    ASSERT_EQ(result, static_cast<Integer>(expected.getZExtValue())) << x;
  }
}

TEST(CastToInteger, Saturates) {
  checkToInteger<float, int8_t>();
  checkToInteger<float, uint8_t>();
  checkToInteger<float, int32_t>();
  checkToInteger<float, int64_t>();
  checkToInteger<double, int32_t>();
  checkToInteger<double, uint64_t>();
}

} // namespace
} // namespace halfulp::numerics::test
