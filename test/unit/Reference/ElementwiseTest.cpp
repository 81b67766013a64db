#include "Harness.h"
#include <cmath>

namespace halfulp::reference::test {
namespace {

void expectCast(const Literal &from, const Literal &to) {
  expectOp("train.cast %0 : tensor<" + from.type + "> to tensor<" + to.type +
               ">",
           {from}, {to});
}

// The harness rounds the expected numbers with APFloat.
TEST(ReferenceCast, RoundsOnceAtAndAroundEveryKindOfTie) {
  std::vector<double> numbers = {0.0, -0.0, kInf, -kInf, kNan, 1e300, 1e-300};
  for (int exponent = -140; exponent <= 130; ++exponent)
    for (double tie : {1.0, 1.5, 1 + 0x1p-8, 1 + 0x3p-8, 2 - 0x1p-8,
                       1 + 0x1p-11, 1 + 0x3p-11, 2 - 0x1p-11})
      for (double offset : {-0x1p-40, 0.0, 0x1p-40})
        numbers.push_back(
            std::ldexp(exponent % 2 ? tie + offset : -tie - offset, exponent));
  std::string size = std::to_string(numbers.size());
  for (const char *type : {"xbf16", "xf16", "xf32"})
    expectCast({size + "xf64", numbers}, {size + type, numbers});
}

TEST(ReferenceCast, RoundsAnIntegerOnce) {
  expectCast({"1xi64", {0x1010001}}, {"1xbf16", {0x1020000}});
}

TEST(ReferenceCast, SaturatesFloatsAndWrapsIntegers) {
  expectCast({"5xf16", {-1.5, 127.5, 300, -kInf, kNan}},
             {"5xi8", {-1, 127, 127, -128, 0}});
  expectCast({"2xi32", {300, -129}}, {"2xi8", {44, 127}});
  expectCast({"4xf32", {0.5, -0.0, kNan, 256}}, {"4xi1", {1, 0, 1, 1}});
  expectCast({"2xi1", {0, 1}}, {"2xi32", {0, 1}});
}

TEST(ReferenceElementwise, BroadcastsAndTakesScalarsWide) {
  expectOp("train.sub %0, %1", {{"2x1xf32", {10, 20}}, {"3xbf16", {1, 2, 3}}},
           {{"2x3xf32", {9, 8, 7, 19, 18, 17}}});
  expectOp("train.mul %0, %1", {{"1xbf16", {1}}, {"f64", {257}}},
           {{"1xf32", {257}}});
  expectOp("train.div %0, %1", {{"i64", {1}}, {"2xi32", {4, 0}}},
           {{"2xf32", {0.25, kInf}}});
}

TEST(ReferenceElementwise, WorksInF64ForATensorButNotForAScalar) {
  expectOp("train.sub %0, %1", {{"1xf64", {1 + 0x1p-30}}, {"1xf32", {1}}},
           {{"1xf32", {0x1p-30}}});
  expectOp("train.sub %0, %1", {{"f64", {1 + 0x1p-30}}, {"1xf32", {1}}},
           {{"1xf32", {0}}});
}

TEST(ReferenceElementwise, KeepsNanAndOrdersZeros) {
  Literals operands = {{"4xf32", {kNan, 1, 0.0, -0.0}},
                       {"4xf32", {1, kNan, -0.0, 0.0}}};
  expectOp("train.maximum %0, %1", operands, {{"4xf32", {kNan, kNan, 0, 0}}});
  expectOp("train.minimum %0, %1", operands,
           {{"4xf32", {kNan, kNan, -0.0, -0.0}}});
  expectOp("train.compare ne %0, %1", operands, {{"4xi1", {1, 1, 0, 0}}});
  expectOp("train.compare ge %0, %1", operands, {{"4xi1", {0, 0, 1, 1}}});
  expectOp("train.relu %0", {operands[0]}, {{"4xf32", {kNan, 1, 0, 0}}});
  expectOp("train.neg %0", {operands[0]}, {{"4xf32", {kNan, -1, -0.0, 0}}});
  expectOp("train.abs %0", {{"2xf32", {-0.0, -2}}}, {{"2xf32", {0, 2}}});
}

TEST(ReferenceElementwise, ComparesAScalarInTheTensorsWidth) {
  expectOp("train.compare eq %0, %1", {{"1xf32", {0.1}}, {"f64", {0.1}}},
           {{"1xi1", {1}}});
  expectOp("train.compare lt %0, %1", {{"1xi8", {100}}, {"i64", {300}}},
           {{"1xi1", {1}}});
}

TEST(ReferenceElementwise, WrapsIntegersAndKeepsBooleansBoolean) {
  expectOp("train.mul %0, %1", {{"2xi64", {0x1p62, 3}}, {"i64", {4}}},
           {{"2xi64", {0, 12}}});
  expectOp("train.maximum %0, %1", {{"1xi8", {50}}, {"i64", {300}}},
           {{"1xi8", {50}}});
  Literals bits = {{"4xi1", {0, 0, 1, 1}}, {"4xi1", {0, 1, 0, 1}}};
  expectOp("train.add %0, %1", bits, {{"4xi1", {0, 1, 1, 1}}});
  expectOp("train.and %0, %1", bits, {{"4xi1", {0, 0, 0, 1}}});
  expectOp("train.or %0, %1", bits, {{"4xi1", {0, 1, 1, 1}}});
  expectOp("train.xor %0, %1", bits, {{"4xi1", {0, 1, 1, 0}}});
  expectOp("train.not %0", {bits[0]}, {{"4xi1", {1, 1, 0, 0}}});
  expectOp("train.not %0", {{"1xi16", {5}}}, {{"1xi16", {-6}}});
  expectOp("train.select %0, %1, %2",
           {bits[1], {"4xf32", {1, 2, 3, 4}}, {"f64", {-kInf}}},
           {{"4xf32", {-kInf, 2, -kInf, 4}}});
}

// Rounded to f16, each is the nearest number to the true value.
TEST(ReferenceElementwise, HasEachFunction) {
  const std::pair<const char *, double> valuesAtTwo[] = {
      {"exp %0", 7.3890561},     {"log %0", 0.6931472},
      {"sqrt %0", 1.4142136},    {"rsqrt %0", 0.7071068},
      {"sin %0", 0.9092974},     {"cos %0", -0.4161468},
      {"tanh %0", 0.9640276},    {"erf %0", 0.9953223},
      {"sigmoid %0", 0.8807971}, {"silu %0", 1.7615942},
      {"gelu %0", 1.9544997},    {"gelu %0 approximate", 1.9545977}};
  for (auto [op, value] : valuesAtTwo)
    expectOp(std::string("train.") + op, {{"1xf32", {2}}},
             {{"1xf16", {value}}});
  // Here the two GELUs part.
  expectOp("train.gelu %0", {{"1xf32", {-3}}}, {{"1xbf16", {-0.0040497}}});
  expectOp("train.gelu %0 approximate", {{"1xf32", {-3}}},
           {{"1xbf16", {-0.0036374}}});
  expectOp("train.pow %0, %1", {{"2xf64", {1.1, 4}}, {"2xf64", {3, 0.5}}},
           {{"2xf64", {(1.1 * 1.1) * 1.1, 2}}});
}

TEST(ReferenceGradientSum, AddsWideFromTheLeftAndRoundsOnce) {
  expectOp("train.gradient_sum for %0 from %1, %2, %3",
           {{"3xbf16"},
            {"3xf32", {256, 0x1p24, -0.0}},
            {"3xf32", {1, 1, -0.0}},
            {"3xf32", {1, -0x1p24, -0.0}}},
           {{"3xbf16", {258, 0, 0}}});
  expectOp("train.gradient_sum for %0 from %1, %2",
           {{"1xf32"}, {"1xf64", {0x1p24 + 1}}, {"1xf32", {-0x1p24}}},
           {{"1xf32", {1}}});
  expectOp("train.gradient_sum for %0 from %1", {{"1xf32"}, {"1xf32", {-0.0}}},
           {{"1xf32", {-0.0}}});
  expectOp("train.gradient_sum for %0", {{"2xf32", {7}}}, {{"2xf32", {0}}});
}

// Philox's block for a zero key and counter is 0.40, 0.88, 0.74, 0.61 of 2^32.
TEST(ReferenceDropout, ComparesPhiloxWithTheProbability) {
  Literals operands = {{"2x2xf32", {-1, 2, 3, 4}}, {"xi64", {0}}};
  auto dropout = [](const std::string &probability) {
    return "train.dropout %0 seed %1 {stream = 0 : i32, probability = " +
           probability + "}";
  };
  expectOp(dropout("0.0"), operands, {operands[0]});
  expectOp(dropout("0.5"), operands, {{"2x2xf32", {-0.0, 4, 6, 8}}});
  expectOp(dropout("0.75"), operands, {{"2x2xf32", {-0.0, 8, 0, 0}}});
  expectOp(dropout("1.0"), operands, {{"2x2xf32", {-0.0, 0, 0, 0}}});
}

} // namespace
} // namespace halfulp::reference::test
