// What one thread computes. The values are worked out from the PTX manual.

#include "Harness.h"

#include "Simulator/Machine/Formats.h"

#include "llvm/ADT/APFloat.h"

#include <gmock/gmock.h>

#include <cmath>

namespace halfulp::simulator::testing {
namespace {

struct Case {
  const char *instructions;
  /// In registers 0, 1 and 2 of each width.
  std::array<uint64_t, 3> operands;
  uint64_t expected;
};

void check(std::initializer_list<Case> cases) {
  for (const Case &each : cases) {
    std::string body;
    for (int i = 0; i < 3; ++i)
      for (std::string move : {"mov.b16 h", "mov.b32 r", "mov.b64 d"})
        body += move + std::to_string(i) + ", " +
                std::to_string(each.operands[i]) + ";";
    Ran ran = runBody(body + each.instructions + ";");
    ASSERT_EQ(ran.error, "");
    EXPECT_EQ(ran.results, std::vector<uint64_t>(32, each.expected))
        << each.instructions << std::hex << " of " << each.operands[0]
        << " gives " << ran.results[0] << ", not " << each.expected;
  }
}

constexpr uint64_t kOnes = ~uint64_t{0}, kTop = uint64_t{1} << 63;
constexpr uint64_t kOne = 0x3F800000, kMinusZero = 0x80000000;
constexpr uint64_t kInfinity = 0x7F800000, kNaN = 0xFFC00001;

// clang-format off
TEST(SimulatorInstructions, Integers) {
  check({
      {"add.u16 h, h0, h1", {0xFFFF, 2}, 1},
      {"add.sat.s32 r, r0, r1", {0x7FFFFFFF, 1}, 0x7FFFFFFF},
      {"sub.sat.s32 r, r0, r1", {0x80000000, 1}, 0x80000000},
      {"sub.s64 d, d0, 1", {0}, kOnes},
      {"mul.lo.s32 r, r0, -3", {5}, 0xFFFFFFF1},
      {"mul.hi.s16 h, h0, h1", {0x8000, 2}, 0xFFFF},
      {"mul.hi.u16 h, h0, h0", {0xFFFF}, 0xFFFE},
      {"mul.hi.u32 r, r0, r0", {0xFFFFFFFF}, 0xFFFFFFFE},
      {"mul.hi.s64 d, d0, d1", {kTop, 4}, kOnes - 1},
      {"mul.hi.u64 d, d0, d1", {kTop, 4}, 2},
      {"mul.wide.s16 r, h0, h1", {0xFFFF, 3}, 0xFFFFFFFD},
      {"mul.wide.u32 d, r0, 2", {0xFFFFFFFF}, 0x1FFFFFFFE},
      {"mad.wide.s32 d, r0, r1, d2", {0xFFFFFFFF, 3, 1}, kOnes - 1},
      {"mad.hi.u32 r, r0, r1, 1", {0x80000000, 6}, 4},
      {"div.s32 r, -7, 2", {}, 0xFFFFFFFD},
      {"rem.s32 r, -7, 2", {}, 0xFFFFFFFF},
      {"div.s64 d, d0, -1", {kTop}, kTop},
      {"div.u16 h, h0, 2", {0xFFFE}, 0x7FFF},
      {"rem.u64 d, d0, 10", {kOnes}, 5},
      {"abs.s16 h, h0", {0xFFFB}, 5},
      {"abs.s32 r, r0", {0x80000000}, 0x80000000},
      {"min.s16 h, h0, 1", {0x8000}, 0x8000},
      {"max.u32 r, r0, 1", {0x80000000}, 0x80000000},
      {"add.u16x2 r, r0, r1", {0x0001FFFF, 0x00020003}, 0x00030002},
      {"min.s16x2 r, r0, r1", {0x0001FFFF, 0x80000003}, 0x8000FFFF},
      {"max.relu.s32 r, r0, -2", {0x80000000}, 0},
      {"min.relu.s32 r, r0, 7", {9}, 7},
      {"min.relu.s16x2 r, r0, r1", {0x0005FFFF, 0x00040003}, 0x00040000},
      {"max.relu.s16x2 r, r0, r1", {0x8000FFFF, 0xFFFE0003}, 0x00000003},
      {"add.cc.u32 r3, r0, 1; addc.u32 r, 4, 5", {0xFFFFFFFF}, 10},
      {"sub.cc.u64 d3, 0, 1; subc.cc.u64 d3, 0, 0; subc.u64 d, 9, 0", {}, 8},
      // The bits above a 16-bit result must not show.
      {"add.u16 h3, h0, 1; shr.u16 h, h3, 1", {0xFFFF}, 0},
      {"add.u16 h3, h0, 1; setp.eq.b16 p, h3, 0", {0xFFFF}, 1},
  });
}

TEST(SimulatorInstructions, Bits) {
  constexpr uint64_t a = 0x33221100, b = 0x77E65544;
  check({
      {"shl.b32 r, 1, 32", {}, 0},
      {"shl.b16 h, 1, 16", {}, 0},
      {"shl.b64 d, 1, 63", {}, kTop},
      {"shr.u64 d, d0, 64", {kOnes}, 0},
      {"shr.s32 r, r0, 200", {0x80000000}, 0xFFFFFFFF},
      {"shr.s16 h, h0, 4", {0x8000}, 0xF800},
      {"shr.b32 r, r0, 4", {0x80000000}, 0x08000000},
      {"shf.l.wrap.b32 r, r0, r1, 40", {a, b}, 0xE6554433},
      {"shf.l.clamp.b32 r, r0, r1, 40", {a, b}, a},
      {"shf.r.wrap.b32 r, r0, r1, 32", {a, b}, a},
      {"shf.r.clamp.b32 r, r0, r1, 8", {a, b}, 0x44332211},
      {"lop3.b32 r, 0xF0, 0xCC, 0xAA, 0x1A", {}, 0x1A},
      {"cnot.b16 h, h0", {0}, 1},
      {"popc.b64 r, d0", {kOnes}, 64},
      {"clz.b64 r, d0", {1}, 63},
      {"clz.b32 r, 0", {}, 32},
      {"bfind.s32 r, -5", {}, 2},
      {"bfind.u32 r, 0", {}, 0xFFFFFFFF},
      {"bfind.shiftamt.u64 r, 16", {}, 59},
      {"brev.b32 r, 6", {}, 0x60000000},
      {"bfe.u32 r, r0, 0x108, 12", {b}, 0x655},
      {"bfe.s32 r, r0, 16, 8", {b}, 0xFFFFFFE6},
      {"bfe.s32 r, r0, 28, 8", {0x90000000}, 0xFFFFFFF9},
      {"bfe.s32 r, r0, 40, 1", {0x80000000}, 0xFFFFFFFF},
      {"bfe.s32 r, -1, 3, 0", {}, 0},
      {"bfe.u64 d, d0, 60, 100", {kOnes}, 15},
      {"bfi.b32 r, 0xAB, r0, 28, 8", {a}, 0xB3221100},
      {"bfi.b64 d, d0, 5, 64, 8", {kOnes}, 5},
      {"bmsk.clamp.b32 r, 28, 40", {}, 0xF0000000},
      {"bmsk.wrap.b32 r, 33, 34", {}, 6},
      {"prmt.b32 r, r0, r1, 0x7610", {a, b}, 0x77E61100},
      {"prmt.b32 r, r0, r1, 0x5FE4", {a, b}, 0x5500FF44},
      {"prmt.b32.f4e r, r0, r1, 1", {a, b}, 0x44332211},
      {"prmt.b32.b4e r, r0, r1, 1", {a, b}, 0xE6770011},
      {"prmt.b32.ecl r, r0, r1, 2", {a, b}, 0x33222222},
      {"prmt.b32.ecr r, r0, r1, 1", {a, b}, 0x11111100},
      {"prmt.b32.rc16 r, r0, r1, 1", {a, b}, 0x33223322},
      {"mov.b32 r, {h0, h1}", {0x1111, 0x2222}, 0x22221111},
      {"mov.b64 {_, r}, d0", {0x1111111122222222}, 0x11111111},
      {".reg .b8 x<4>; mov.b32 {x0, x1, x2, x3}, r0; mov.b16 h, {x3, x1}", {a}, 0x1133},
  });
}

TEST(SimulatorInstructions, Floats) {
  constexpr uint64_t halfUlp = 0x33800000;
  check({
      {"add.rn.f32 r, r0, r1", {kOne, halfUlp}, kOne},
      {"add.rp.f32 r, r0, r1", {kOne, 1}, kOne + 1},
      {"sub.rz.f32 r, r0, r1", {kOne, 1}, kOne - 1},
      {"sub.rm.f32 r, r0, r0", {kOne}, kMinusZero},
      {"add.rp.f64 d, 1.0, d0", {1}, 0x3FF0000000000001},
      {"add.f32 r, r0, r0", {1}, 2},
      {"add.ftz.f32 r, r0, r0", {0x80000001}, kMinusZero},
      {"mul.ftz.f32 r, r0, 0.5", {0x00800000}, 0},
      {"add.f32 r, r0, r1", {kNaN, kOne}, kCanonicalNaN},
      {"add.sat.f32 r, r0, r0", {kOne}, kOne},
      {"mul.sat.f32 r, r0, r0", {kNaN}, 0},
      {"mul.rz.f32 r, r0, r0", {0x7F000000}, 0x7F7FFFFF},
      // (1 + 2^-12)^2 is a tie, which the tiny addend breaks.
      {"fma.rn.f32 r, r0, r0, r1", {0x3F800800, 0x00800000}, 0x3F801001},
      {"fma.rn.ftz.f32 r, r0, r0, r1", {0x3F800800, 0x00800000}, 0x3F801001},
      {"fma.rn.bf16 h, h0, h1, h2", {0x3F88, 0x3F88, 0x0080}, 0x3F91},
      {"fma.rn.relu.f16x2 r, r0, r1, r2", {0x4000C000, 0x42004200, 0x3C003C00}, 0x47000000},
      {"add.rn.bf16x2 r, r0, r1", {0x3F803F81, 0x3B803B80}, 0x3F803F82},
      {"mul.f16 h, h0, h0", {0x5C00}, 0x7C00},
      {"mul.rn.bf16x2 r, r0, r1", {0x7F008001, 0x7F000001}, 0x7F808000},
      {"sub.f16x2 r, r0, r1", {0x7C008000, 0x7C000000}, 0x7FFF8000},
      {"neg.bf16x2 r, r0", {0x80003F80}, 0x0000BF80},
      {"div.rn.f32 r, 1.0, 3.0", {}, 0x3EAAAAAB},
      {"div.rz.f32 r, 1.0, 3.0", {}, 0x3EAAAAAA},
      {"div.approx.f32 r, r0, r0", {0x7F000000}, 0},
      {"div.full.f32 r, r0, r0", {0x7F000000}, kOne},
      {"rcp.rn.f32 r, r0", {kMinusZero}, 0xFF800000},
      {"sqrt.rn.f32 r, 2.0", {}, 0x3FB504F3},
      {"sqrt.rp.f32 r, 2.0", {}, 0x3FB504F4},
      {"sqrt.rn.f32 r, -1.0", {}, kCanonicalNaN},
      {"rsqrt.approx.ftz.f32 r, r0", {1}, kInfinity},
      {"ex2.approx.f32 r, -130.0", {}, 0x00080000},
      {"ex2.approx.ftz.f32 r, -130.0", {}, 0},
      {"lg2.approx.f32 r, 2.0", {}, kOne},
      {"tanh.approx.f32 r, r0", {kInfinity}, kOne},
      {"copysign.f32 r, r0, r1", {kMinusZero, kOne}, 0xBF800000},
      {"min.f32 r, r0, r1", {0, kMinusZero}, kMinusZero},
      {"max.f32 r, r0, r1", {0, kMinusZero}, 0},
      {"max.f64 d, d0, d1", {kTop, 0}, 0},
      {"min.f32 r, r0, r1", {kNaN, kOne}, kOne},
      {"max.f32 r, r0, r1", {kOne, kNaN}, kOne},
      {"max.f32 r, r0, r0", {kNaN}, kCanonicalNaN},
      {"max.NaN.f32 r, r0, r1", {kNaN, kOne}, kCanonicalNaN},
      {"min.NaN.bf16x2 r, r0, r1", {0x3F800000, 0xFFC18000}, 0x7FFF8000},
  });
}

TEST(SimulatorInstructions, Comparisons) {
  check({
      {"setp.lt.s16 p, h0, 0", {0x8000}, 1},
      {"setp.lo.u32 p, r0, 0", {0x80000000}, 0},
      {"setp.hi.u64 p, d0, 0", {kTop}, 1},
      {"setp.eq.f32 p, r0, r1", {0, kMinusZero}, 1},
      {"setp.ne.f32 p, r0, r0", {kNaN}, 0},
      {"setp.neu.f32 p, r0, r0", {kNaN}, 1},
      {"setp.geu.f32 p, r0, r1", {0, kOne}, 0},
      {"setp.nan.f64 p, d0, d1", {0, kOnes}, 1},
      {"setp.gt.ftz.f32 p, r0, r1", {1, 0}, 0},
      {"setp.gt.s32 p0|p, 0, 1", {}, 1},
      {"setp.lt.and.s32 p, 0, 1, !p", {}, 1},
      {"setp.lt.xor.s32 p, 0, 1, !p", {}, 0},
      {"setp.lt.f16x2 p0|p1, r0, r1; and.pred p, p0, p1", {0xBC000000, 0x3C00}, 1},
      {"set.le.u32.s32 r, 1, 1", {}, 0xFFFFFFFF},
      {"set.eq.f32.b32 r, 1, 1", {}, kOne},
      {"testp.subnormal.f32 p, r0", {1}, 1},
      {"selp.b64 d, 1, 2, p", {}, 2},
      {"@p mov.b32 r, 1; @!p mov.b16 h, 2", {}, 2},
  });
}

TEST(SimulatorInstructions, Conversions) {
  check({
      {"cvt.s64.s8 d, r0", {0x180}, kOnes - 127},
      {"cvt.u64.s32 d, r0", {0xFFFFFFFF}, kOnes},
      {"cvt.s8.u32 r, r0", {0x180}, 0xFFFFFF80},
      {"cvt.u32.u16 r, d0", {kOnes}, 0xFFFF},
      {"cvt.sat.u8.s32 h, -5", {}, 0},
      {"cvt.sat.s32.u64 r, d0", {kOnes}, 0x7FFFFFFF},
      {"cvt.rn.f32.s32 r, 16777219", {}, 0x4B800002},
      {"cvt.rz.f32.u64 r, d0", {kOnes}, 0x5F7FFFFF},
      {"cvt.rm.f64.s64 d, d0", {kTop + 1}, 0xC3E0000000000000},
      {"cvt.rn.bf16.s32 h, 16842753", {}, 0x4B81},
      {"cvt.rn.f16.u32 h, 65520", {}, 0x7C00},
      {"cvt.rni.s32.f32 r, 2.5", {}, 2},
      {"cvt.rmi.s32.f32 r, -2.25", {}, 0xFFFFFFFD},
      {"cvt.rpi.u32.f32 r, r0", {1}, 1},
      {"cvt.rpi.ftz.u32.f32 r, r0", {1}, 0},
      {"cvt.rzi.u16.f32 h, -3.0", {}, 0},
      {"cvt.rzi.s64.f32 d, r0", {kInfinity}, kTop - 1},
      {"cvt.rzi.s32.f32 r, r0", {kNaN}, 0},
      {"cvt.rzi.s64.f32 d, r0", {kNaN}, kTop},
      {"cvt.rzi.u32.f64 r, d0", {kOnes}, 0x80000000},
      {"cvt.rni.f32.f32 r, -0.5", {}, kMinusZero},
      {"cvt.sat.f32.f32 r, 7.0", {}, kOne},
      {"cvt.rn.bf16.f32 h, r0", {kNaN}, 0x7FFF},
      {"cvt.rn.bf16x2.f32 r, r0, r1", {0x3F808000, 0x3F818000}, 0x3F803F82},
      {"cvt.rn.relu.f16x2.f32 r, 1.0, -1.0", {}, 0x3C000000},
      {"cvt.rn.satfinite.f16.f32 h, r0", {kInfinity}, 0x7BFF},
      {"cvt.rn.f16.f64 h, d0", {0x3FF0020000000001}, 0x3C01},
      {"cvt.f32.f16 r, h0", {0x8001}, 0xB3800000},
      {"cvt.rna.tf32.f32 r, r0", {0x3F801000}, 0x3F802000},
      {"cvt.rn.satfinite.e4m3x2.f32 h, 1000.0, r0", {kNaN}, 0x7E7F},
      {"cvt.rn.satfinite.e5m2x2.f16x2 h, r0", {0xFC003C80}, 0xFB3C},
      {"cvt.rn.f16x2.e4m3x2 r, h0", {0x7E81}, 0x5F009800},
  });
}

TEST(SimulatorInstructions, Memory) {
  check({
      {"ld.param.u32 r, [words+4]", {}, 0x88776655},
      {"mov.b64 d3, words; ld.param.s8 d, [d3+7]", {}, kOnes - 0x77},
      {"ld.const.v2.u32 {r3, r4}, [primes+8]; add.u32 r, r3, r4", {}, 5},
      {"st.global.u8 [input+1], r0; ld.global.s16 r, [input]", {0x1FE}, 0xFFFFFE00},
      {".local .align 8 .b8 x[8]; st.local.v4.b16 [x], {h0, h1, h2, 4};"
       "cvta.local.u64 d3, x; ld.u64 d, [d3]", {1, 2, 3}, 0x0004000300020001},
      {"cvta.shared.u64 d3, memory; isspacep.shared p, d3; st.u32 [d3+4], 6;"
       "bar.warp.sync -1; ld.shared.u32 r, [tile+4]", {}, 7},
      // What nothing has written is NaN.
      {"ld.shared.b64 d, [tile]", {}, kOnes},
      {".local .b32 x; ld.local.b32 r, [x]", {}, 0xFFFFFFFF},
      {"mov.b32 r, r9", {}, 0xFFFFFFFF},
  });
}
// clang-format on

/// Numbers at, between and just beside the numbers of the narrow formats.
std::vector<float> getAwkwardFloats() {
  std::vector<float> values;
  for (uint32_t top = 0; top < 1 << 13; ++top) {
    uint32_t middle = top % 2 ? top * 0x9E3779B9 >> 25 << 12 : 0;
    for (uint32_t step : {~0U, 0U, 1U})
      values.push_back(std::bit_cast<float>((top << 19 | middle) + step));
  }
  std::erase_if(values, [](float value) { return std::isnan(value); });
  return values;
}

TEST(SimulatorFormats, RoundAsAPFloatDoes) {
  using llvm::APFloat;
  const std::pair<Type, const llvm::fltSemantics *> formats[] = {
      {Type::F16, &APFloat::IEEEhalf()},
      {Type::BF16, &APFloat::BFloat()},
      {Type::E5M2, &APFloat::Float8E5M2()},
      {Type::E4M3, &APFloat::Float8E4M3FN()}};
  const std::pair<Rounding, llvm::RoundingMode> roundings[] = {
      {Rounding::Nearest, APFloat::rmNearestTiesToEven},
      {Rounding::Zero, APFloat::rmTowardZero},
      {Rounding::Down, APFloat::rmTowardNegative},
      {Rounding::Up, APFloat::rmTowardPositive}};
  for (float value : getAwkwardFloats()) {
    ASSERT_EQ(narrowToF16(value), encode(value, Type::F16, Rounding::Nearest));
    ASSERT_EQ(narrowToBF16(value),
              encode(value, Type::BF16, Rounding::Nearest));
    for (auto [type, semantics] : formats) {
      // PTX has only saturating conversions to this format.
      if (type == Type::E4M3 && std::abs(value) > 448)
        continue;
      for (auto [rounding, mode] : roundings) {
        APFloat expected(value);
        bool isInexact = false;
        expected.convert(*semantics, mode, &isInexact);
        uint64_t bits = expected.bitcastToAPInt().getZExtValue();
        ASSERT_EQ(encode(value, type, rounding), bits) << value;
        ASSERT_EQ(decode(bits, type), expected.convertToDouble()) << value;
      }
    }
  }
}

TEST(SimulatorParser, SaysWhatIsWrong) {
  const std::pair<const char *, const char *> cases[] = {
      {"frobnicate.b32 r;", "does not know the instruction 'frobnicate.b32'"},
      {"add.rn.s32 r, r, r;", "does not know the instruction 'add.rn.s32'"},
      {"fma.f32 r, r, r, r;", "does not know"},
      {"ld.global.v4.b64 {d, d, d, d}, [d];", "does not know"},
      {"add.s32 r, r;", "does not take these operands"},
      {"ld.global.v2.b32 {r, r, r}, [d];", "does not take these operands"},
      {"add.s32 r, r, d;", "'d' is 64 bits wide, but this operand is 32"},
      {"add.s32 r, r, r16;", "unknown name 'r16'"},
      {"add.s32 1, r, r;", "a result needs a register"},
      {"add.s32 r, r r;", "expected ',' or ';'"},
      {"add.s32 r, r, 0x;", "expected a number"},
      {"add.f32 r, r, 1;", "expected a floating-point operand"},
      {"{ inner: } bra inner;", "unknown label 'inner'"},
      {"twice: twice:", "'twice' is declared twice"},
      {"ld.global.b32 r, [memory];", "in another state space"},
      {"ld.global.b32 r, [r];", "too narrow"},
      {"cp.async.cg.shared.global [tile], [input], 8;", "copies 16 bytes"},
      {".shared .b8 huge[4000000];  mov.u32 r, huge;", "does not fit"},
      {"/* ", "this comment does not end"}};
  for (auto [body, message] : cases) {
    std::string error = runBody(body).error;
    EXPECT_THAT(error, ::testing::HasSubstr(message));
    EXPECT_THAT(error, ::testing::HasSubstr("PTX line 17: "));
  }
}

TEST(SimulatorParser, HoldsAModuleToItsTargetAndVersion) {
  auto getError = [](const std::string &header) -> std::string {
    auto parsed = parseModule(header + R"( .address_size 64
        .entry k() { .reg .b16 h; cvt.rn.satfinite.e4m3x2.f32 h, 1.0, 1.0; })");
    const auto *error = std::get_if<ParseError>(&parsed);
    return error ? error->message : "";
  };
  using ::testing::HasSubstr;
  EXPECT_EQ(getError(".version 8.1 .target sm_89"), "");
  EXPECT_EQ(getError(".version 8.0 .target sm_90a"), "");
  EXPECT_THAT(getError(".version 8.1 .target sm_80"),
              HasSubstr("needs .target sm_89"));
  EXPECT_THAT(getError(".version 8.0 .target sm_89"),
              HasSubstr("needs .version 8.1"));
  EXPECT_THAT(getError(".version 7.0 .target sm_90"),
              HasSubstr("later .version"));
}

TEST(SimulatorParser, RefusesEveryTruncationOfAKernel) {
  std::string kernel =
      R"(.entry k(.param .u64 .ptr .global .align 1 a) .reqntid 32, 1 {
      .reg .b64 %rd<2>; .loc 1 2 3
      top: ld.param.u64 %rd1, [a+0]; .pragma "nounroll"; { bra.uni top; } })";
  std::string header = ".version 8.0 .target sm_80 .address_size 64\n";
  for (size_t size = 1; size <= kernel.size(); ++size)
    EXPECT_EQ(std::holds_alternative<Module>(
                  parseModule(header + kernel.substr(0, size))),
              size == kernel.size());
}

} // namespace
} // namespace halfulp::simulator::testing
