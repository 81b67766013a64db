#include "Harness.h"

namespace halfulp::reference::test {
namespace {

using testing::HasSubstr;

TEST(ReferenceGroups, GivesEachGroupItsWeight) {
  Literal x = {"3x1xf32", {1, 2, 3}}, sizes = {"3xi64", {2, 0, 1}},
          w = {"3x2x1xf32", {1, 10, kNan, kNan, 100, 1000}},
          bias = {"3x2xf32", {1, 2, kNan, kNan, 5, 6}};
  expectOp("train.grouped_linear %0, %1 groups %2, %3", {x, w, sizes, bias},
           {{"3x2xf32", {2, 12, 3, 22, 305, 3006}}});
  expectOp("train.grouped_linear_backward %0, %1, %2 groups %3, %4",
           {{"3x2xf32", {1, 2, 3, 4, 5, 6}}, x, w, sizes, bias},
           {{x.type, {21, 43, 6500}},
            {w.type, {7, 10, 0, 0, 15, 18}},
            {bias.type, {4, 6, 0, 0, 5, 6}}});
}

// 2^24 and two ones sum to 2^24 + 2 only if the ones meet first.
TEST(ReferenceGroups, CountsTermsFromEachGroupsFirstRow) {
  auto expectSums = [](size_t one, size_t other, double weight, double bias) {
    expectOp("train.grouped_linear_backward %0, %1, %2 groups %3, %4",
             {{"400x1xf32",
               sparse(400, {{7, 0x1p24}, {7 + one, 1}, {7 + other, 1}})},
              {"400x1xf32", {1}},
              {"2x1x1xf32", {0}},
              {"2xi32", {7, 393}},
              {"2x1xf32"}},
             {{"400x1xf32", {0}},
              {"2x1x1xf32", {0, 0x1p24 + weight}},
              {"2x1xf32", {0, 0x1p24 + bias}}});
  };
  expectSums(255, 256, 0, 0);
  expectSums(256, 257, 2, 0);
  expectSums(1, 129, 0, 2);
}

TEST(ReferenceGroups, RejectsBadSizes) {
  auto getError = [](const std::vector<double> &sizes) {
    return getOpError("train.grouped_linear %0, %1 groups %2",
                      {{"3x1xf32"}, {"3x1x1xf32"}, {"3xi64", sizes}},
                      {{"3x1xf32"}});
  };
  EXPECT_EQ(getError({2, -1, 2}),
            "test.mlir:2: 'train.grouped_linear' op cannot run: group sizes "
            "are negative or do not add up to the rows (N13); group 1 has -1");
  EXPECT_THAT(getError({1, 1, 0}), HasSubstr("they take 2 of 3"));
  EXPECT_THAT(getError({1, 0x1p62, 0x1p62}), HasSubstr("group 1 ends past 3"));
}

TEST(ReferenceGroups, RejectsSizesThatLeaveAColumnCopy) {
  Literal data = {"1x32xf8E4M3FN"}, scales = {"2xf32"};
  EXPECT_THAT(
      getOpError("train.quantized_matmul weight_gradient (%0, %1), (%2, %3) "
                 "groups %4 recipe <current>",
                 {{"1x32xf8E5M2"}, scales, data, scales, {"2xi32", {17, 1}}},
                 {{"2x1x1xf32"}}),
      HasSubstr("group 1 ends past 32"));
}

} // namespace
} // namespace halfulp::reference::test
