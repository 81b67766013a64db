// Ops that write by index, bags and losses, on numbers worked out by hand.

#include "Harness.h"

namespace halfulp::reference::test {
namespace {

TEST(ReferenceIndexAdd, StartsFromTheOldValueAndGoesByPosition) {
  // 2^24 + 1 is 2^24 in f32, so any other order gives 1 or 2.
  expectOp("train.index_add %0[%1], %2",
           {{"3xf32", {0x1p24, -0.0, -0.0}},
            {"4xi64", {0, 0, -3, 1}},
            {"4xf32", {1, 1, -0x1p24, -0.0}}},
           {{"3xf32", {0, 0, -0.0}}});
}

TEST(ReferenceIndexPut, LetsTheLastValueWin) {
  Literal x = {"3xbf16", {1, 2, 3}}, indices = {"3xi32", {2, 0, -1}};
  Literal values = {"3xbf16", {4, 5, 6}};
  expectOp("train.index_put %0[%1], %2", {x, indices, values},
           {{"3xbf16", {5, 2, 6}}});
  expectOp("train.index_put_backward %0, %0[%1], %2 : (tensor<3xbf16>, "
           "tensor<3xbf16>, tensor<3xi32>, tensor<3xbf16>) -> (tensor<3xf32>, "
           "tensor<3xf32>)",
           {x, indices, values}, {{"3xf32", {0, 2, 0}}, {"3xf32", {0, 1, 3}}});
}

TEST(ReferenceEmbeddingBag, CombinesRows) {
  Literal weight = {"3x2xf32", {-1, 4, -1, kNan, 9, 9}};
  Literal indices = {"5xi64", {0, 2, 1, 2, 0}}, offsets = {"3xi64", {0, 3, 4}};
  std::string operands = " %0, %1 offsets %2 {padding_index = 2}";
  expectOp("train.embedding_bag sum" + operands, {indices, weight, offsets},
           {{"3x2xf32", {-2, kNan, 0, 0, -1, 4}}});
  for (const char *op : {"train.embedding_bag mean", "train.embedding_bag max"})
    expectOp(op + operands, {indices, weight, offsets},
             {{"3x2xf32", {-1, kNan, 0, 0, -1, 4}}});
  // The first of equal rows gets the gradient, and so does a NaN.
  expectOp("train.embedding_bag_backward max %0, %1, %2 offsets %3 "
           "{padding_index = 2, include_last_offset}",
           {indices, weight, {"2x2xf32", {1, 2, 3, 4}}, offsets},
           {{"3x2xf32", {1, 0, 0, 2, 0, 0}}});
}

TEST(ReferenceLoss, WeighsClasses) {
  Literal x = {"3x2xf32", {0, -200, -400, 0, 0, 0}}, weight = {"2xf32", {1, 3}};
  Literal targets = {"3xi64", {1, 0, -100}};
  Literal maxima = {"3xf32"}, totals = {"3xf32", {1, 1, 2}};
  expectOp("train.nll_loss mean %0, %1 weight %2", {x, targets, weight},
           {{"xf32", {250}}});
  expectOp("train.cross_entropy none %0, %1 weight %2 {label_smoothing = 0.5}",
           {x, targets, weight}, {{"3xf32", {450, 300, 0}}, maxima, totals});
}

TEST(ReferenceLoss, ComparesElements) {
  Literals pair = {{"3xf32", {1, -5, 2}}, {"xf32", {2}}};
  expectOp("train.mse_loss sum %0, %1", pair, {{"xf32", {50}}});
  expectOp("train.l1_loss none %0, %1", pair, {{"3xf32", {1, 7, 0}}});
  expectOp("train.smooth_l1_loss none %0, %1 {beta = 2.0}", pair,
           {{"3xf32", {0.25, 6, 0}}});
  expectOp("train.huber_loss none %0, %1 {delta = 2.0}", pair,
           {{"3xf32", {0.5, 12, 0}}});
  Literal certain = {"3xf32", {0, 1, 1}};
  expectOp("train.kl_div batch_mean %0, %1", {pair[0], certain},
           {{"xf32", {1}}});
  expectOp("train.binary_cross_entropy none %0, %1",
           {{"3xf32", {1, 0, 1}}, certain}, {{"3xf32", {100, 100, -0.0}}});
}

} // namespace
} // namespace halfulp::reference::test
