#include "halfulp/Numerics/Quantize.h"

#include "Harness.h"
#include "halfulp/Numerics/Philox.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "gtest/gtest.h"

#include <cmath>

using namespace mlir;

namespace halfulp::numerics::test {
namespace {

constexpr float kLargest = std::numeric_limits<float>::max();

/// A kernel of `step(steps, a, b)` on two f32.
template <typename Step>
Kernel compile(StringRef output, Step step) {
  return {[&](OpBuilder &builder, Value a, Value b) -> Value {
            QuantizeSteps steps(builder, a.getLoc());
            return step(steps, a, b);
          },
          "f32", output};
}

/// A format's numbers from +0 up, which APFloat decodes.
class Numbers {
public:
  explicit Numbers(Format format) : quantizer{.format = format} {
    const llvm::fltSemantics &semantics = quantizer.getSemantics();
    width = APFloat::getSizeInBits(semantics);
    while (all.empty() || all.back() < quantizer.getLargest())
      all.push_back(
          APFloat(semantics, APInt(width, all.size())).convertToFloat());
  }

  uint32_t roundToNearest(float x) const {
    if (std::isnan(x))
      return getNan();
    APFloat rounded(std::clamp(x, -all.back(), all.back()));
    bool isInexact = false;
    rounded.convert(quantizer.getSemantics(), APFloat::rmNearestTiesToEven,
                    &isInexact);
    return rounded.bitcastToAPInt().getZExtValue();
  }

  /// The code towards zero, and how many of the draws round away from it.
  std::pair<uint32_t, uint32_t> split(float x) const {
    if (std::isnan(x))
      return {getNan(), 0};
    double magnitude = std::fabs(x);
    uint32_t low = llvm::upper_bound(all, magnitude) - all.begin() - 1;
    double fraction = low + 1 == all.size()
                          ? 0
                          : (magnitude - all[low]) / (all[low + 1] - all[low]);
    return {low | std::signbit(x) << (width - 1), std::ceil(fraction * 0x1p16)};
  }

  /// Each number and each tie, with its neighbours in f32.
  std::vector<float> getEdges() const {
    std::vector<float> edges;
    for (auto [low, high] : llvm::zip(all, llvm::drop_begin(all)))
      for (float centre : {(low + high) / 2, high})
        for (float x : {std::nextafter(centre, 0.0F), centre,
                        std::nextafter(centre, INFINITY)})
          edges.insert(edges.end(), {x, -x});
    return edges;
  }

  Quantizer quantizer;
  std::vector<float> all;

private:
  uint32_t getNan() const { return width == 8 ? 0x7F : 0; }

  unsigned width;
};

class Quantizing : public testing::TestWithParam<Format> {
protected:
  /// Checks the scales of `rule` for each `amax`. `expect` gives a block's
  /// multiplier and its stored scale, as a code or an f32's bits.
  template <typename Expect>
  void checkBlockScales(ScaleRule rule, float whole, Expect expect) {
    Quantizer quantizer = {GetParam(), rule, 1, 128};
    auto run = [&](StringRef type, Value QuantizeSteps::Scale::*part) {
      return compile(type,
                     [&](QuantizeSteps &steps, Value amax, Value multiplier) {
                       return steps.getBlockScale(quantizer, amax, multiplier).*
                              part;
                     })
          .template run<float>(magnitudes,
                               std::vector(magnitudes.size(), whole));
    };
    std::vector<float> multipliers =
        run("f32", &QuantizeSteps::Scale::multiplier);
    std::vector<float> stored = run(quantizer.foldsScales() ? "i32" : "f32",
                                    &QuantizeSteps::Scale::stored);
    uint32_t nan = rule == ScaleRule::E8M0 ? 0xFF : 0x7F;
    for (auto [index, amax] : llvm::enumerate(magnitudes)) {
      std::pair<float, float> wanted = {
          1, quantizer.foldsScales() ? std::bit_cast<float>(nan) : NAN};
      if (std::isfinite(amax))
        wanted = expect(amax);
      ASSERT_EQ(multipliers[index], wanted.first) << std::hexfloat << amax;
      ASSERT_TRUE(isSame(stored[index], wanted.second))
          << std::hexfloat << amax;
    }
  }

  std::vector<float> getMagnitudes() const {
    std::vector<float> found = getEdgeCases();
    for (int exponent = -149; exponent < 112; ++exponent) {
      float centre = std::ldexp(largest, exponent);
      found.insert(found.end(), {std::nextafter(centre, 0.0F), centre,
                                 std::nextafter(centre, INFINITY)});
    }
    for (float edge : Numbers(Format::E4M3).getEdges())
      found.push_back(edge * largest);
    for (float &x : found)
      x = std::fabs(x);
    return found;
  }

  Numbers numbers{GetParam()};
  float largest = numbers.all.back();
  std::vector<float> magnitudes = getMagnitudes();
};

TEST_P(Quantizing, RoundsToNearestEven) {
  Kernel kernel = compile("i32", [](QuantizeSteps &steps, Value x, Value one) {
    return steps.getCode(GetParam(), x, one);
  });
  auto check = [&](const std::vector<float> &inputs) {
    std::vector<uint32_t> codes =
        kernel.run<uint32_t>(inputs, std::vector(inputs.size(), 1.0F));
    for (auto [x, code] : llvm::zip_equal(inputs, codes))
      ASSERT_EQ(code, numbers.roundToNearest(x)) << std::hexfloat << x;
  };
  check(numbers.getEdges());
  sweep(check);
}

TEST_P(Quantizing, RoundsUpForItsShareOfTheDraws) {
  Kernel kernel(
      [](OpBuilder &builder, Value bits, Value draw) {
        Location location = bits.getLoc();
        auto type =
            cast<VectorType>(bits.getType()).clone(builder.getF32Type());
        Value one = arith::ConstantOp::create(
            builder, location, DenseElementsAttr::get(type, 1.0F));
        Value x = arith::BitcastOp::create(builder, location, type, bits);
        return QuantizeSteps(builder, location)
            .getCode(GetParam(), x, one, draw);
      },
      "i32", "i32");
  auto check = [&](const std::vector<float> &inputs) {
    std::vector<uint32_t> bits, draws, wanted;
    for (float x : inputs) {
      auto [low, share] = numbers.split(x);
      for (uint32_t draw : {(share - 1) & 0xFFFF, share & 0xFFFF}) {
        bits.push_back(std::bit_cast<uint32_t>(x));
        draws.push_back(draw);
        wanted.push_back(low + (draw < share));
      }
    }
    for (auto [index, code] :
         llvm::enumerate(kernel.run<uint32_t>(bits, draws)))
      ASSERT_EQ(code, wanted[index])
          << std::hexfloat << inputs[index / 2] << " with " << draws[index];
  };
  check(numbers.getEdges());
  sweep(check);
}

TEST_P(Quantizing, ScalesInF32) {
  for (ScaleRule rule : {ScaleRule::Current, ScaleRule::PowerOfTwo})
    checkBlockScales(rule, 0, [&](float amax) {
      float multiplier = amax == 0 ? 1 : std::min(largest / amax, kLargest);
      if (rule == ScaleRule::PowerOfTwo)
        multiplier = std::ldexp(1.0F, std::ilogb(multiplier));
      return std::pair(multiplier, 1 / multiplier);
    });
}

TEST_P(Quantizing, ScalesByTheLeastPowerOfTwo) {
  checkBlockScales(ScaleRule::E8M0, 0, [&](float amax) {
    int exponent = -127;
    while (std::ldexp(1.0F, exponent) < amax * (1 / largest))
      ++exponent;
    return std::pair(std::ldexp(1.0F, -exponent),
                     std::bit_cast<float>(exponent + 127));
  });
}

TEST_P(Quantizing, ScalesInE4M3) {
  Numbers scales(Format::E4M3);
  for (float whole : {1.0F, 0x1.234p-100F, kLargest})
    checkBlockScales(ScaleRule::E4M3, whole, [&](float amax) {
      uint32_t code = scales.roundToNearest(amax * (whole * (1 / largest)));
      return std::pair(std::min(1 / (scales.all[code] * (1 / whole)), kLargest),
                       std::bit_cast<float>(code));
    });
}

INSTANTIATE_TEST_SUITE_P(Formats, Quantizing,
                         testing::Values(Format::E4M3, Format::E5M2,
                                         Format::E2M1));

TEST(Draws, AreTheHalvesOfPhiloxWords) {
  constexpr uint64_t kSeed = 0x0123456789ABCDEF;
  constexpr uint32_t kStream = 7;
  std::vector<uint64_t> blocks = {0, 1, 2, 1000, uint64_t{5} << 32};
  std::vector<uint64_t> seeds(blocks.size(), kSeed);
  for (int64_t term : {0, 3, 6}) {
    Kernel ofBlock(
        [&](OpBuilder &builder, Value seed, Value block) {
          auto words =
              cast<VectorType>(seed.getType()).clone(builder.getI32Type());
          Value stream = arith::ConstantOp::create(
              builder, seed.getLoc(), DenseElementsAttr::get(words, kStream));
          return QuantizeSteps(builder, seed.getLoc())
              .getDraws(seed, stream, block)[term];
        },
        "i64", "i32");
    Kernel ofTerm(
        [&](OpBuilder &builder, Value seed, Value position) {
          return QuantizeSteps(builder, seed.getLoc())
              .getDraw(seed, kStream, position);
        },
        "i64", "i32");
    std::vector<uint64_t> positions;
    std::vector<uint32_t> wanted;
    for (uint64_t block : blocks) {
      positions.push_back(block * kDrawsPerBlock + term);
      uint32_t word = randomBits(kSeed, kStream, positions.back() / 2);
      wanted.push_back(term % 2 ? word >> 16 : word & 0xFFFF);
    }
    EXPECT_EQ(ofBlock.run<uint32_t>(seeds, blocks), wanted);
    EXPECT_EQ(ofTerm.run<uint32_t>(seeds, positions), wanted);
  }
}

} // namespace
} // namespace halfulp::numerics::test
