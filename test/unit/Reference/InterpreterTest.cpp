#include "Harness.h"

namespace halfulp::reference::test {
namespace {

using testing::HasSubstr;

TEST(Interpreter, RunsCallsConstantsAndSizes) {
  expectProgram(R"(
    func.func @main(%x: tensor<?xf32>) -> (tensor<2xf32>, index, tensor<3xi1>, tensor<2xbf16>) {
      %once = call @scale(%x) : (tensor<?xf32>) -> tensor<?xf32>
      %twice = call @scale(%once) : (tensor<?xf32>) -> tensor<?xf32>
      %y = tensor.cast %twice : tensor<?xf32> to tensor<2xf32>
      %zero = arith.constant 0 : index
      %n = tensor.dim %x, %zero : tensor<?xf32>
      %bits = arith.constant dense<[true, false, true]> : tensor<3xi1>
      %splat = arith.constant dense<1.5> : tensor<2xbf16>
      return %y, %n, %bits, %splat : tensor<2xf32>, index, tensor<3xi1>, tensor<2xbf16>
    }
    func.func private @scale(%x: tensor<?xf32>) -> tensor<?xf32> {
      %factors = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
      %y = train.mul %x, %factors : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    })",
                {{"2xf32", {1, 2}}},
                {{"2xf32", {4, 18}},
                 {"index", {2}},
                 {"3xi1", {1, 0, 1}},
                 {"2xbf16", {1.5}}});
}

TEST(Interpreter, ComputesWithScalars) {
  expectOp("arith.floordivsi %0, %1 : index", {{"index", {-7}}, {"index", {2}}},
           {{"index", {-4}}});
  expectOp("arith.addi %0, %1 : i64", {{"i64", {5}}, {"i64", {0}}},
           {{"i64", {5}}});
  expectOp("arith.cmpi slt, %0, %1 : i8", {{"i8", {-1}}, {"i8", {1}}},
           {{"i1", {1}}});
  expectOp("arith.select %0, %1, %2 : f32",
           {{"i1", {0}}, {"f32", {1}}, {"f32", {2}}}, {{"f32", {2}}});
  expectOp("arith.index_cast %0 : index to i64", {{"index", {-3}}},
           {{"i64", {-3}}});
  expectOp("arith.sitofp %0 : i64 to f32", {{"i64", {0x1000001}}},
           {{"f32", {0x1000000}}});
  expectOp("arith.divf %0, %1 : f64", {{"f64", {1}}, {"f64", {3}}},
           {{"f64", {1.0 / 3}}});
  expectOp("arith.truncf %0 : f64 to f32", {{"f64", {0.1}}}, {{"f32", {0.1}}});
  expectOp("arith.fptoui %0 : f32 to i8", {{"f32", {300}}}, {{"i8", {255}}});
  EXPECT_THAT(
      getOpError("arith.divsi %0, %1 : i64", {{"i64", {1}}, {"i64", {0}}},
                 {{"i64"}}),
      HasSubstr("'arith.divsi' op has no defined result for 1 : i64, 0 : i64"));
}

TEST(Interpreter, NeedsNoOperandOfAnUnusedGradient) {
  expectProgram(R"(
    func.func @main(%dy: tensor<?x1xf32>, %w: tensor<1x1xf32>, %n: index) -> tensor<?x1xf32> {
      %x = tensor.empty(%n) : tensor<?x1xf32>
      %dx, %dw = train.linear_backward %dy, %x, %w
          : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<1x1xf32>) -> (tensor<?x1xf32>, tensor<1x1xf32>)
      return %dx : tensor<?x1xf32>
    })",
                {{"2x1xf32", {1, 2}}, {"1x1xf32", {3}}, {"index", {2}}},
                {{"2x1xf32", {3, 6}}});
}

constexpr const char *kAdd =
    R"(func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) {
  %sum = train.add %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return
})";

TEST(Interpreter, ChecksArguments) {
  EXPECT_EQ(getProgramError(kAdd, {{"2xf32"}}),
            "test.mlir:1: @main takes 2 arguments, but got 1");
  EXPECT_THAT(
      getProgramError(kAdd, {{"2xf32"}, {"2xf16"}}),
      HasSubstr(
          "argument 1 must be 'tensor<?xf32>', but has elements of 'f16'"));
  EXPECT_THAT(getProgramError(kAdd, {{"2x1xf32"}, {"2xf32"}}),
              HasSubstr("the sizes [2, 1]"));
  EXPECT_THAT(getProgramError(kAdd, {{"3xf32", {1, 2}}, {"3xf32"}}),
              HasSubstr("8 bytes"));
}

TEST(Interpreter, ChecksSizesByTheShapeRule) {
  EXPECT_EQ(getProgramError(kAdd, {{"2xf32"}, {"1xf32"}}),
            "test.mlir:2: 'train.add' op needs equal sizes where neither is a "
            "static 1, but has 2 and 1");
  const char *empty = R"(func.func @main(%n: index) {
    %x = tensor.empty(%n) : tensor<?xf32>
    %y = tensor.cast %x : tensor<?xf32> to tensor<2xf32>
    return
  })";
  EXPECT_THAT(getProgramError(empty, {{"index", {3}}}),
              HasSubstr("must be 'tensor<2xf32>'"));
  for (double size : {-1.0, 0x1p62})
    EXPECT_THAT(getProgramError(empty, {{"index", {size}}}),
                HasSubstr("cannot have the sizes"));
}

TEST(Interpreter, ReportsAFailedAssertion) {
  const char *check = R"(func.func @main(%holds: i1) {
    cf.assert %holds, "100% {0} wrong"
    return
  })";
  expectProgram(check, {{"i1", {1}}}, {});
  EXPECT_EQ(getProgramError(check, {{"i1", {0}}}),
            "test.mlir:2: 100% {0} wrong");
}

TEST(Interpreter, RefusesWhatItCannotRun) {
  EXPECT_THAT(
      getOpError("train.autocast_operand %0 : tensor<f32> to tensor<bf16>",
                 {{"xf32"}}, {{"xbf16"}}),
      HasSubstr("run --train-legalize-precision"));
  EXPECT_THAT(getOpError("arith.negf %0 : tensor<f32>", {{"xf32"}}, {{"xf32"}}),
              HasSubstr("only on scalars"));
  EXPECT_THAT(getOpError("arith.constant 1 : i4", {}, {{"i4"}}),
              HasSubstr("cannot hold 'i4'"));
  EXPECT_THAT(getOpError("call @main() : () -> i1", {}, {{"i1"}}),
              HasSubstr("calls itself"));
  EXPECT_THAT(getProgramError("func.func private @main()", {}),
              HasSubstr("needs a body"));
  EXPECT_THAT(getOpError("arith.truncf %0 toward_zero : f64 to f32", {{"f64"}},
                         {{"f32"}}),
              HasSubstr("must round to nearest"));
}

TEST(Interpreter, LimitsHowDeepCallsNest) {
  auto makeChain = [](int calls) {
    std::string module;
    for (int n = 0; n < calls; ++n)
      module += "func.func @f" + std::to_string(n) + "() { call @f" +
                std::to_string(n + 1) + "() : () -> ()\n return }\n";
    return module + "func.func @f" + std::to_string(calls) + "() { return }";
  };
  expectProgram(makeChain(256), {}, {});
  EXPECT_THAT(getProgramError(makeChain(257), {}),
              HasSubstr("calls nest more than 256 deep"));
}

} // namespace
} // namespace halfulp::reference::test
