// Copies, against values worked out from the ops' descriptions.

#include "Harness.h"

namespace halfulp::reference::test {
namespace {

constexpr double kLargestF32 = std::numeric_limits<float>::max();

/// `numbers`, and zeros after them.
std::vector<double> padded(size_t count, std::vector<double> numbers) {
  numbers.resize(count);
  return numbers;
}

TEST(ReferenceQuantize, SaturatesAndRoundsToEven) {
  expectOp("train.quantize %0 rows <e4m3, scale = delayed> scale %1",
           {{"1x8xf32", {8.5, 9.5, 232, -1e9, 0x1p-11, 0x3p-11, -1e-9, -0.0}},
            {"xf32", {2}}},
           {{"1x16xf8E4M3FN",
             padded(16, {16, 20, 448, -448, 0, 0x1p-8, -0.0, -0.0})},
            {"xf32", {0.5}},
            {"xf32", {1e9}}});
}

TEST(ReferenceQuantize, PacksTheEvenTermLow) {
  // The codes of 0.5, 6, -2 and 4.
  expectOp(
      "train.quantize %0 rows <e2m1, scale = current>",
      {{"1x4xf32", {1, 12, -5, 7}}},
      {{"1x8xi8", padded(8, {0x71, 0x6C})}, {"xf32", {2}}, {"xf32", {12}}});
}

TEST(ReferenceQuantize, ScalesATensor) {
  auto expectScale = [](const std::string &rule, double amax, double value,
                        double stored) {
    expectOp("train.quantize %0 rows <e4m3, scale = " + rule + ">",
             {{"1x1xf32", {amax}}},
             {{"1x16xf8E4M3FN", padded(16, {value})},
              {"xf32", {stored}},
              {"xf32", {amax}}});
  };
  expectScale("current", 3, 448, 1 / (448.0F / 3));
  expectScale("power_of_two", 3, 384, 0x1p-7);
  expectScale("current", 0, 0, 1);
  expectScale("current", 0x1p-126, 4, 1 / kLargestF32);
  expectScale("power_of_two", 0x1p-126, 2, 0x1p-127);
  expectScale("current", kInf, 448, kNan);
  expectScale("current", kNan, kNan, kNan);
}

TEST(ReferenceQuantize, TakesAGivenAmax) {
  expectOp(
      "train.quantize %0 rows <e4m3, scale = current> amax %1",
      {{"1x1xf32", {1}}, {"xf32", {7}}},
      {{"1x16xf8E4M3FN", padded(16, {64})}, {"xf32", {0x1p-6}}, {"xf32", {7}}});
}

TEST(ReferenceQuantize, RoundsAnE8M0ScaleUp) {
  expectOp(
      "train.quantize %0 rows <e4m3, scale = e8m0, block = 1x16>",
      {{"6x1xf32", {300, 449, 500, 0, 0x1p-130, kInf}}},
      {{"6x16xf8E4M3FN",
        sparse(96, {{0, 288}, {16, 224}, {32, 256}, {64, 0.125}, {80, 448}})},
       {"6x1xf8E8M0FNU", {1, 2, 2, 0x1p-127, 0x1p-127, kNan}}});
}

TEST(ReferenceQuantize, ScalesBlocksWithinATensor) {
  // G is 2, so the blocks' scales are 448 and 6.5, the nearest to 20 · 2 / 6.
  Literals copy = {{"2x8xi8", sparse(16, {{0, 0x07}, {8, 0x0F}})},
                   {"2x1xf8E4M3FN", {448, 6.5}},
                   {"xf32", {1344}}};
  std::string quantizer = "<e2m1, scale = e4m3, block = 1x16>";
  expectOp("train.quantize %0 rows " + quantizer, {{"2x1xf32", {1344, -20}}},
           {copy[0], copy[1], copy[2], copy[2]});
  float unit = 1.0F / 2688;
  expectOp("train.dequantize (%0, %1, %2) " + quantizer, copy,
           {{"2x1xf32", {6 * (448 * 1344 * unit), -6 * (6.5F * 1344 * unit)}}});
}

TEST(ReferenceQuantize, KeepsAllOfATransformedTail) {
  // Term 3 is negated, and meets row 3 of the Sylvester matrix.
  std::vector<double> row;
  for (int four = 0; four < 4; ++four)
    row.insert(row.end(), {-448, 448, 448, -448});
  expectOp("train.quantize %0 columns <e4m3, scale = current, hadamard>",
           {{"4x1xf32", {0, 0, 0, 28}}},
           {{"1x16xf8E4M3FN", row}, {"xf32", {0x1p-6}}, {"xf32", {28}}});
}

TEST(ReferenceQuantize, PadsEachGroupsColumns) {
  expectOp(
      "train.quantize %0 groups %1 columns <e4m3, scale = e8m0, block = 1x16>",
      {{"3x1xf32", {448, 1, 896}}, {"3xi32", {2, 0, 1}}},
      {{"1x48xf8E4M3FN", sparse(48, {{0, 448}, {1, 1}, {16, 448}})},
       {"1x3xf8E8M0FNU", {1, 2, 0x1p-127}}});
}

/// The sum of the squares of `terms`, which are E4M3 values.
void expectSum(const std::string &target, const std::vector<double> &terms,
               const std::string &result, double sum) {
  std::string data = "1x" + std::to_string(terms.size()) + "xf8E4M3FN";
  expectProgram("!data = tensor<" + data + ">\n!y = tensor<1x1x" + result +
                    ">\nmodule attributes {train.target = #train.target<" +
                    target + R"(>} {
        func.func @main(%a: !data, %b: !data, %scale: tensor<f32>) -> !y {
          %y = train.quantized_matmul forward (%a, %scale), (%b, %scale) recipe <current>
              : (!data, tensor<f32>, !data, tensor<f32>) -> !y
          return %y : !y
        }
      })",
                {{data, terms}, {data, terms}, {"xf32", {1}}},
                {{"1x1x" + result, {sum}}});
}

TEST(ReferenceQuantizedMatmul, PromotesEachChainOfTheFp8Unit) {
  // With 13 fraction bits, 2^16 + 1 is 2^16.
  std::vector<double> terms = sparse(144, {{0, 256}, {127, 1}, {128, 2}});
  for (const char *target : {"sm_89", "sm_90a"})
    expectSum(target, terms, "f32", 0x1p16 + 4);
  for (const char *target : {"cpu", "sm_80"})
    expectSum(target, terms, "f32", 0x1p16 + 5);
}

TEST(ReferenceQuantizedMatmul, SumsInTheResultsType) {
  std::vector<double> terms = sparse(16, {{0, 256}, {1, 0x1p-9}});
  expectSum("cpu", terms, "f32", 0x1p16);
  expectSum("cpu", terms, "f64", 0x1p16 + 0x1p-18);
}

TEST(ReferenceQuantizedMatmul, JoinsBlockScalesByOneFusedOperation) {
  // The second chain is 3 · (1 + 2^-23), which f32 does not hold.
  Literal scales = {"1x2xf32", {1}};
  expectOp("train.quantized_matmul forward (%0, %1), (%2, %3) recipe <block>",
           {{"1x256xf8E4M3FN", sparse(256, {{0, -3}, {128, 3}})},
            {"1x2xf32", {1, 1 + 0x1p-23}},
            {"1x256xf8E4M3FN", {1}},
            scales},
           {{"1x1xf32", {0x3p-23}}});
}

TEST(ReferenceQuantizedMatmul, RoundsFoldedFactorsToBf16) {
  // 9 · 2^-9 · 2^-127 is subnormal in bf16, and rounds to 2^-133.
  expectOp("train.quantized_matmul forward (%0, %1), (%2, %3) transposed "
           "recipe <mxfp8>",
           {{"2x32xf8E4M3FN", sparse(64, {{0, 0x9p-9}, {32, 3}})},
            {"2x1xf8E8M0FNU", {0x1p-127, 0x1p-100}},
            {"1x32xf8E4M3FN", {1}},
            {"1x1xf8E8M0FNU", {0x1p100}}},
           {{"1x2xf32", {0x1p-33, 3}}});
}

} // namespace
} // namespace halfulp::reference::test
