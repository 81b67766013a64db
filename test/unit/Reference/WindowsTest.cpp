#include "Harness.h"

namespace halfulp::reference::test {
namespace {

TEST(ReferenceConv, StridesPadsAndDilates) {
  expectOp(
      "train.conv %0, %1, %2 strides [2] padding [1] dilations [2]",
      {{"1x5xf32", {1, 2, 3, 4, 5}}, {"1x1x2xf32", {10, 1}}, {"1xf32", {0.5}}},
      {{"1x3xf32", {2.5, 24.5, 40.5}}});
}

TEST(ReferenceConv, KeepsGroupsApart) {
  Literal x = {"1x4x1xf32", {1, 2, 3, 4}},
          w = {"2x2x1xf32", {1, 10, 100, 1000}};
  expectOp("train.conv_backward %0, %1, %2 strides [1] padding [0] "
           "dilations [1] groups 2",
           {{"1x2x1xf32", {2, 3}}, x, w},
           {{"1x4x1xf32", {2, 20, 300, 3000}},
            {"2x2x1xf32", {2, 4, 9, 12}},
            {"2xf32", {2, 3}}});
}

// The 1 survives only if both large terms come before it.
TEST(ReferenceConv, TakesATapsChannelsTogether) {
  expectOp("train.conv %0, %1 strides [1] padding [0] dilations [1]",
           {{"2x2xf32", {0x1p30, 1, -0x1p30, 0}}, {"1x2x2xf32", {1}}},
           {{"1x1xf32", {1}}});
}

TEST(ReferenceConv, SpreadsByAscendingWindow) {
  expectOp("train.conv %0, %1 transposed strides [1] padding [2] dilations [1]",
           {{"1x3xf32", {0x1p30, -0x1p30, 1}}, {"1x1x3xf32", {1}}},
           {{"1x1xf32", {1}}});
}

TEST(ReferenceConv, HasTermsForTheBorderButNoneForSkippedTaps) {
  expectOp("train.conv %0, %1 strides [1] padding [1] to [0] dilations [1]",
           {{"1x2xf32", {1, 2}}, {"1x1x2xf32", {kInf, 1}}},
           {{"1x2xf32", {kNan, kInf}}});
  expectOp("train.conv %0, %1 transposed strides [3] padding [0] dilations [1] "
           "output_padding [2]",
           {{"1x1xf32", {2}}, {"1x1x2xf32", {kInf, 1}}},
           {{"1x4xf32", {kInf, 2, 0, kNan}}});
}

// A matrix unit drops what is small beside the largest term of its block.
TEST(ReferenceConv, GivesEachTapItsOwnBlock) {
  expectProgram(R"(
    module attributes {train.target = #train.target<sm_80>} {
      func.func @main(%x: tensor<2x2xbf16>, %w: tensor<1x2x2xbf16>) -> tensor<1x1xf32> {
        %y = train.conv %x, %w strides [1] padding [0] dilations [1]
            : (tensor<2x2xbf16>, tensor<1x2x2xbf16>) -> tensor<1x1xf32>
        return %y : tensor<1x1xf32>
      }
    })",
                {{"2x2xbf16", {0x1p30, 1, -0x1p30, 0}}, {"1x2x2xbf16", {1}}},
                {{"1x1xf32", {1}}});
}

TEST(ReferenceMaxPool, TakesTheLastNanOrTheFirstGreatest) {
  expectOp("train.max_pool %0 window [2] strides [2] padding [0] dilations [1]",
           {{"8xbf16", {3, 3, kNan, kNan, -0.0, 0.0, -kInf, -kInf}}},
           {{"4xbf16", {3, kNan, -0.0, -kInf}}, {"4xi32", {0, 3, 4, 6}}});
}

TEST(ReferenceMaxPool, FindsNothingInPadding) {
  expectOp("train.max_pool %0 window [2] strides [1] padding [1] dilations [2]",
           {{"1xf32", {7}}}, {{"1xf32", {-kInf}}, {"1xi64", {-1}}});
}

TEST(ReferenceMaxPool, IgnoresAnIndexOutsideItsWindow) {
  expectOp("train.max_pool_backward %0, %1, %2 window [2] strides [1] "
           "padding [0] dilations [1]",
           {{"4xf32", {1, 2, 4, 8}}, {"5xf32"}, {"4xi64", {1, 1, 0, 99}}},
           {{"5xf32", {0, 3, 0, 0, 0}}});
}

TEST(ReferenceAveragePool, CountsPaddingButNotAnOverhang) {
  std::string pool =
      "train.average_pool %0 window [3] strides [2] padding [1] ceil_mode";
  Literal x = {"4xf32", {6, 12, 18, 24}};
  expectOp(pool, {x}, {{"3xf32", {9, 18, 24}}});
  expectOp(pool + " count_padding", {x}, {{"3xf32", {6, 18, 12}}});
  expectOp(pool + " {divisor = -2}", {x}, {{"3xf32", {-9, -27, -12}}});
}

TEST(ReferenceAdaptivePool, LetsWindowsOverlap) {
  expectOp("train.adaptive_average_pool %0 to [3]", {{"2xf32", {2, 4}}},
           {{"3xf32", {2, 3, 4}}});
  expectOp("train.adaptive_average_pool_backward %0, %1 rank 1",
           {{"3xf32", {1, 4, 16}}, {"2xf32"}}, {{"2xf32", {3, 18}}});
}

} // namespace
} // namespace halfulp::reference::test
