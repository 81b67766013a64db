#include "Harness.h"

namespace halfulp::reference::test {
namespace {

// In f32, kBig + 1 is kBig. So kBig and two ones sum to kBig + 2 only if the
// ones meet first.
constexpr double kBig = 0x1p24;

void expectSum(size_t big, size_t one, size_t other, double total) {
  expectOp("train.sum %0 over [0]",
           {{"20000xf32", sparse(20000, {{big, kBig}, {one, 1}, {other, 1}})}},
           {{"xf32", {total}}});
}

TEST(ReferenceReduce, SumsInLanesThenATree) {
  expectSum(0, 128, 256, kBig);
  expectSum(256, 0, 128, kBig + 2);
  expectSum(0, 1, 129, kBig + 2);
  expectSum(0, 1, 65, kBig + 2);
  expectSum(0, 1, 2, kBig);
}

TEST(ReferenceReduce, SumsEachBlockApart) {
  expectSum(0, 8192, 8192 + 128, kBig + 2);
  expectSum(0, 8192 - 128, 8192, kBig);
}

TEST(ReferenceReduce, FlattensDimensions) {
  Literal x = {"2x2x2xf32", {1, 2, 3, 4, 5, 6, 7, 8}};
  expectOp("train.sum %0 over [0, 2]", {x}, {{"2xf32", {14, 22}}});
  expectOp("train.mean %0 over [1]", {x}, {{"2x2xf32", {2, 3, 6, 7}}});
  expectOp("train.max %0 over [0, 1]", {x}, {{"2xf32", {7, 8}}});
  expectOp("train.min %0 over [2]", {x}, {{"2x2xf32", {1, 3, 5, 7}}});
}

TEST(ReferenceReduce, HandlesEdges) {
  expectOp("train.sum %0 over [0]", {{"400xbf16", {1}}}, {{"xf32", {400}}});
  expectOp("train.sum %0 over [0]", {{"400xi1", {1}}}, {{"xi64", {400}}});
  expectOp("train.sum %0 over [0]", {{"2xf32", {kBig, 1}}},
           {{"xf64", {kBig + 1}}});
  expectOp("train.sum %0 over [0]", {{"1xf32", {-0.0}}}, {{"xf32", {0}}});
  expectOp("train.sum %0 over [0]", {{"0x2xf32"}}, {{"2xf32", {0}}});
  expectOp("train.mean %0 over [0]", {{"0xf32"}}, {{"xf32", {kNan}}});
  expectOp("train.max %0 over [0]", {{"3xf32", {1, kNan, 2}}},
           {{"xf32", {kNan}}});
  expectOp("train.max %0 over [0]", {{"2xi32", {-5, -3}}}, {{"xi32", {-3}}});
}

TEST(ReferenceScan, CarriesBetweenBlocks) {
  std::vector<double> terms =
      sparse(34, {{0, kBig}, {30, 1}, {31, 1}, {32, 1}, {33, 1}});
  std::vector<double> sums(34, kBig);
  sums.back() += 2;
  expectOp("train.cumsum %0 along 0", {{"34xf32", terms}}, {{"34xf32", sums}});
  expectOp("train.cumsum %0 along 0 reverse",
           {{"34xf32", {terms.rbegin(), terms.rend()}}},
           {{"34xf32", {sums.rbegin(), sums.rend()}}});
  expectOp("train.cumsum %0 along 0", {{"2x2xi1", {1, 0, 1, 1}}},
           {{"2x2xi64", {1, 0, 2, 1}}});
}

TEST(ReferenceContract, ChainsWithinSegments) {
  auto expectProduct = [](size_t one, size_t other, double total) {
    expectOp("train.linear %0, %1",
             {{"300xf32", sparse(300, {{0, kBig}, {one, 1}, {other, 1}})},
              {"1x300xf32", {1}}},
             {{"1xf32", {total}}});
  };
  expectProduct(255, 256, kBig);
  expectProduct(256, 257, kBig + 2);
}

TEST(ReferenceContract, FusesEachMultiplyAdd) {
  expectOp("train.matmul %0, %1",
           {{"1x2xf32", {-1, 1 + 0x1p-12}}, {"2x1xf32", {1, 1 + 0x1p-12}}},
           {{"1x1xf32", {0x1p-11 + 0x1p-24}}});
}

TEST(ReferenceContract, AddsTheBiasBeforeRounding) {
  expectOp("train.linear %0, %1, %2",
           {{"1x2xbf16", {256, 1}}, {"1x2xbf16", {1}}, {"1xbf16", {-256}}},
           {{"1x1xbf16", {1}}});
}

TEST(ReferenceContract, GivesALinearLayersGradients) {
  expectOp("train.linear_backward %0, %1, %2, %3",
           {{"2x1x3xf32", {1, 2, 3, 4, 5, 6}},
            {"2x1x2xf32", {1, 10, 100, 1000}},
            {"3x2xf32", {1, 0, 0, 1, 2, -1}},
            {"3xf32"}},
           {{"2x1x2xf32", {7, -1, 16, -1}},
            {"3x2xf32", {401, 4010, 502, 5020, 603, 6030}},
            {"3xf32", {5, 7, 9}}});
  expectOp("train.linear_backward %0, %1, %2",
           {{"0x3xf32"}, {"0x2xf32"}, {"3x2xf32", {1}}},
           {{"0x2xf32"}, {"3x2xf32", {0}}});
}

TEST(ReferenceContract, BroadcastsBatches) {
  Literal a = {"2x1x1x2xf32", {1, 2, 3, 4}},
          b = {"2x2x1xf32", {1, 10, 100, 1000}};
  expectOp("train.matmul %0, %1", {a, b},
           {{"2x2x1x1xf32", {21, 2100, 43, 4300}}});
  expectOp("train.matmul_backward %0, %1, %2, %3",
           {{"2x2x1x1xf32", {1, 2, 3, 4}}, a, b, {"2x1x1x1xf32"}},
           {{a.type, {201, 2010, 403, 4030}},
            {b.type, {10, 14, 14, 20}},
            {"2x1x1x1xf32", {3, 7}}});
}

// As one chain the ones are lost, whereas a sum over batches would keep them.
TEST(ReferenceContract, FlattensRowsAgainstAMatrix) {
  expectOp(
      "train.matmul_backward %0, %1, %2",
      {{"2x2x1xf32", {kBig, 0, 1, 1}}, {"2x2x1xf32", {1}}, {"1x1xf32", {2}}},
      {{"2x2x1xf32", {2 * kBig, 0, 2, 2}}, {"1x1xf32", {kBig}}});
}

TEST(ReferenceScatter, AddsByAscendingPosition) {
  expectOp("train.embedding_backward %0, %1, %2 {padding_index = 2}",
           {{"7xi64", {0, 1, 0, 1, 0, 1, 2}},
            {"4x1xf32", {9}},
            {"7x1xf32", {kBig, 1, 1, 1, 1, kBig, 5}}},
           {{"4x1xf32", {kBig, kBig + 2, 0, 0}}});
  expectOp("train.index_backward %0, %1[%2]",
           {{"3xf32", {1, 2, 4}}, {"3xf32"}, {"3xi32", {2, 0, -1}}},
           {{"3xf32", {2, 0, 5}}});
}

} // namespace
} // namespace halfulp::reference::test
