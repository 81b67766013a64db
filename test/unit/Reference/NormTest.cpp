// Norms, the log domain and statistics, on numbers that are worked out by hand.

#include "Harness.h"

#include <numbers>

namespace halfulp::reference::test {
namespace {

TEST(ReferenceRmsNorm, SquaresWideAndKeepsTheMean) {
  expectOp("train.rms_norm %0 weight %1 from 1 {epsilon = 0.0}",
           {{"2x2xf16", {512, -512, 2, 2}}, {"2xf32", {2, 3}}},
           {{"2x2xf32", {2, -3, 2, 3}}, {"2xf32", {0x1p-9, 0.5}}});
  // h = (1, 1) and g = (8, 0), so the mean of their product is 4.
  expectOp(
      "train.rms_norm_backward %0, %1, %2 weight %3 from 1",
      {{"1x2xf32", {4, 0}}, {"1x2xf32", {2}}, {"1xf32", {0.5}}, {"2xf32", {2}}},
      {{"1x2xf32", {2, -2}}, {"2xf32", {4, 0}}});
}

TEST(ReferenceGroupNorm, SharesStatisticsButNotParameters) {
  expectOp("train.group_norm %0 weight %1 groups 2 {epsilon = 0.0}",
           {{"1x4x2xf32", {8191, 8191, 8193, 8193, 0, 4, 4, 0}},
            {"4xf32", {1, 2, 3, 4}}},
           {{"1x4x2xf32", {-1, -1, 2, 2, -3, 3, 4, -4}},
            {"1x2xf32", {8192, 2}},
            {"1x2xf32", {1, 0.5}}});
}

// The channels are (1, 3) and (0, 4), with unbiased variances of 2 and 8.
TEST(ReferenceBatchNorm, MovesItsRunningStatistics) {
  expectOp("train.batch_norm %0 running %1, %2 momentum %3 {epsilon = 0.0}",
           {{"2x2x1xf32", {1, 0, 3, 4}},
            {"2xf32", {6, 10}},
            {"2xf32", {4}},
            {"f64", {0.25}}},
           {{"2x2x1xf32", {-1, -1, 1, 1}},
            {"2xf32", {2}},
            {"2xf32", {1, 0.5}},
            {"2xf32", {5, 8}},
            {"2xf32", {3.5, 5}}});
}

TEST(ReferenceBatchNorm, LearnsNothingFromAnEmptyBatch) {
  Literal mean = {"1xf32", {6}}, variance = {"1xf32", {4}};
  Literal empty = {"0x1xf32", {}}, unknown = {"1xf32", {kNan}};
  expectOp("train.batch_norm %0 running %1, %2 momentum %3",
           {empty, mean, variance, {"f64", {0.25}}},
           {empty, unknown, unknown, mean, variance});
}

TEST(ReferenceBatchNorm, TakesFrozenStatisticsAsConstants) {
  Literal x = {"2x1xf32", {3, 9}}, mean = {"1xf32", {1}},
          rstd = {"1xf32", {0.5}};
  Literal weight = {"1xf32", {3}};
  expectOp(
      "train.batch_norm %0 weight %1 running %2, %3 frozen {epsilon = 1.0}",
      {x, weight, mean, {"1xf32", {3}}}, {{"2x1xf32", {3, 12}}, mean, rstd});
  expectOp("train.batch_norm_backward %0, %1, %2, %3 weight %4 frozen",
           {{"2x1xf32", {2, 4}}, x, mean, rstd, weight},
           {{"2x1xf32", {3, 6}}, {"1xf32", {18}}});
}

// h = (-1, -1, 1, 1), so dweight = -4 and dbias = 12.
TEST(ReferenceBatchNorm, GivesGradients) {
  expectOp("train.batch_norm_backward %0, %1, %2, %3 weight %4 bias %5",
           {{"2x1x2xf32", {8, 0, 0, 4}},
            {"2x1x2xf32", {0, 0, 4, 4}},
            {"1xf32", {2}},
            {"1xf32", {0.5}},
            {"1xf32", {3}},
            {"1xf32"}},
           {{"2x1x2xf32", {6, -6, -3, 3}}, {"1xf32", {-4}}, {"1xf32", {12}}});
}

TEST(ReferenceInstanceNorm, MovesTowardsTheSamplesAverage) {
  expectOp("train.instance_norm %0 running %1, %2 momentum %3 {epsilon = 0.0}",
           {{"2x1x2xf32", {1, 3, 4, 8}},
            {"1xf32", {1}},
            {"1xf32", {1}},
            {"f64", {0.5}}},
           {{"2x1x2xf32", {-1, 1, -1, 1}},
            {"2x1xf32", {2, 6}},
            {"2x1xf32", {1, 0.5}},
            {"1xf32", {2.5}},
            {"1xf32", {3}}});
}

TEST(ReferenceLogSoftmax, GivesNansOnlyToALineWithNoFiniteTerm) {
  using std::numbers::ln2;
  Literal x = {"3x2xf32", {1000, 1000, -kInf, 5, -kInf, -kInf}};
  Literal maxima = {"3xf32", {1000, 5, -kInf}},
          totals = {"3xf32", {2, 1, kNan}};
  expectOp("train.log_softmax %0 along 1", {x},
           {{"3x2xf32", {-ln2, -ln2, -kInf, 0, kNan, kNan}}, maxima, totals});
  expectOp("train.log_softmax_backward %0, %1, %2, %3 along 1",
           {{"3x2xf32", {6, 2, 3, 4, 1, 1}}, x, maxima, totals},
           {{"3x2xf32", {2, -2, 3, -3, kNan, kNan}}});
}

TEST(ReferenceLogSumExp, KeepsInfinities) {
  Literal x = {"3x2xf32", {7, -kInf, -kInf, -kInf, 1000, kInf}};
  expectOp("train.logsumexp %0 over [1]", {x}, {{"3xf32", {7, -kInf, kInf}}});
  expectOp("train.logsumexp_backward %0, %1 over [1]", {{"3xf32", {3}}, x},
           {{"3x2xf32", {3, 0, kNan, kNan, 0, kNan}}});
}

// No f32 holds the mean, which is 2^24 + 1.
TEST(ReferenceVariance, SurvivesAMeanThatRounds) {
  Literal x = {"2xf32", {0x1p24, 0x1p24 + 2}}, dy = {"xf32", {4}};
  expectOp("train.var %0 over [0]", {x}, {{"xf32", {2}}});
  expectOp("train.var_backward %0, %1 over [0]", {dy, x}, {{"2xf32", {-8, 8}}});
  expectOp("train.std %0 over [0] {correction = 0.0}", {x}, {{"xf32", {1}}});
  expectOp("train.std_backward %0, %1 over [0] {correction = 0.0}", {dy, x},
           {{"2xf32", {-2, 2}}});
}

TEST(ReferenceVariance, HasNoNegativeDivisor) {
  expectOp("train.var %0 over [0] {correction = 3.0}", {{"2xf32", {1, 2}}},
           {{"xf32", {kInf}}});
}

TEST(ReferenceVectorNorm, HasEveryOrder) {
  Literal x = {"6xf32", {0, 2, -2, 2, -2, 0}}, dy = {"xf32", {8}};
  auto expectOrder = [&](const std::string &order, double norm, double slope) {
    std::string clauses = " over [0] {order = " + order + " : f64}";
    expectOp("train.vector_norm %0" + clauses, {x}, {{"xf32", {norm}}});
    expectOp("train.vector_norm_backward %0, %1" + clauses, {dy, x},
             {{"6xf32", {0, slope, 0 - slope, slope, 0 - slope, 0}}});
  };
  expectOrder("0.0", 4, 0);
  expectOrder("1.0", 8, 8);
  expectOrder("2.0", 4, 4);
  expectOrder("0x7FF0000000000000", 2, 2);
  expectOrder("0xFFF0000000000000", 0, 0);
  expectOp("train.vector_norm %0 over [0] {order = 0.5}", {{"2xf32", {-4, 4}}},
           {{"xf32", {16}}});
}

TEST(ReferenceNormalize, DividesAShortVectorByEpsilon) {
  Literal x = {"2x2xf32", {0, 4, 0, 0.25}};
  expectOp("train.normalize %0 over [1] {epsilon = 0.5}", {x},
           {{"2x2xf32", {0, 1, 0, 0.5}}});
  expectOp("train.normalize_backward %0, %1 over [1] {epsilon = 0.5}",
           {{"2x2xf32", {8}}, x}, {{"2x2xf32", {2, 0, 16, 16}}});
}

TEST(ReferenceCosineSimilarity, SumsTheGradientOfARepeatedOperand) {
  Literal a = {"3x2xf32", {0, 4, 0, 1, -8, 0}}, b = {"2xf32", {2, 0}};
  expectOp("train.cosine_similarity %0, %1 along 1", {a, b},
           {{"3xf32", {0, 0, -1}}});
  expectOp("train.cosine_similarity_backward %0, %1, %2 along 1",
           {{"3xf32", {4}}, a, b},
           {{"3x2xf32", {1, 0, 4, 0, 0, 0}}, {"2xf32", {0, 4}}});
}

} // namespace
} // namespace halfulp::reference::test
