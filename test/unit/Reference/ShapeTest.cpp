#include "Harness.h"

namespace halfulp::reference::test {
namespace {

using testing::HasSubstr;

Literal getMatrix() { return {"2x3xf16", {1, 2, 3, 4, 5, 6}}; }

TEST(ReferenceShape, MakesTensors) {
  expectProgram(R"(
    func.func @main(%value: f64, %n: index) -> (tensor<?xbf16>, tensor<?xi64>) {
      %full = train.full %value sizes(%n) : f64 to tensor<?xbf16>
      %iota = train.iota sizes(%n) : tensor<?xi64>
      return %full, %iota : tensor<?xbf16>, tensor<?xi64>
    })",
                {{"f64", {257.000001}}, {"index", {3}}},
                {{"3xbf16", {258}}, {"3xi64", {0, 1, 2}}});
}

TEST(ReferenceShape, MovesElements) {
  expectOp("train.reshape %0 : tensor<2x3xf16> to tensor<3x2xf16>",
           {getMatrix()}, {{"3x2xf16", {1, 2, 3, 4, 5, 6}}});
  expectOp(
      "train.transpose %0 [2, 0, 1] : tensor<1x2x3xi8> to tensor<3x1x2xi8>",
      {{"1x2x3xi8", {1, 2, 3, 4, 5, 6}}}, {{"3x1x2xi8", {1, 4, 2, 5, 3, 6}}});
  expectOp("train.broadcast %0 : tensor<2x1xi1> to tensor<2x2x2xi1>",
           {{"2x1xi1", {1, 0}}}, {{"2x2x2xi1", {1, 1, 0, 0, 1, 1, 0, 0}}});
  expectOp(
      "train.slice %0 along 1 [0, 2, 2] : tensor<2x3xf16> to tensor<2x2xf16>",
      {getMatrix()}, {{"2x2xf16", {1, 3, 4, 6}}});
  expectOp("train.slice_backward %0, %1 along 1 [%2, 1, 1] : (tensor<2x1xf32>, "
           "tensor<2x3xf16>) -> tensor<2x3xf16>",
           {{"2x1xf32", {7, 8}}, getMatrix(), {"index", {1}}},
           {{"2x3xf16", {0, 7, 0, 0, 8, 0}}});
  expectOp("train.pad %0, %1 along 1 [1, 0] : (tensor<2x3xf16>, i64) -> "
           "tensor<2x4xf16>",
           {getMatrix(), {"i64", {9}}},
           {{"2x4xf16", {9, 1, 2, 3, 9, 4, 5, 6}}});
  expectOp("train.concat %0, %1, %2 along 1",
           {getMatrix(), {"2x0xf16"}, {"2x1xf16", {7, 8}}},
           {{"2x4xf16", {1, 2, 3, 7, 4, 5, 6, 8}}});
}

TEST(ReferenceIndex, LooksUp) {
  expectOp("train.embedding %0, %1", {{"2x1xi32", {1, 0}}, getMatrix()},
           {{"2x1x3xf16", {4, 5, 6, 1, 2, 3}}});
  expectOp("train.index %0[%1, %2]",
           {getMatrix(), {"2x1xi64", {1, -2}}, {"2xi64", {-1, 0}}},
           {{"2x2xf16", {6, 4, 3, 1}}});
}

TEST(ReferenceIndex, NamesTheOpWhoseIndexIsOutOfRange) {
  EXPECT_EQ(getOpError("train.embedding %0, %1", {{"xi64", {-1}}, getMatrix()},
                       {{"3xf16"}}),
            "test.mlir:2: 'train.embedding' op has an index out of range: -1 "
            "is not in [0, 2) (N13)");
  EXPECT_THAT(
      getOpError("train.embedding_backward %0, %1, %2",
                 {{"xi64", {2}}, getMatrix(), {"3xf32"}}, {{"2x3xf32"}}),
      HasSubstr("'train.embedding_backward' op has an index out of range"));
  EXPECT_THAT(getOpError("train.index %0[%1]", {getMatrix(), {"xi64", {-3}}},
                         {{"3xf16"}}),
              HasSubstr("-3 is not in [-2, 2)"));
  EXPECT_THAT(getOpError("train.cross_entropy sum %0, %1",
                         {getMatrix(), {"2xi64", {0, 3}}},
                         {{"xf32"}, {"2xf32"}, {"2xf32"}}),
              HasSubstr("'train.cross_entropy' op has an index out of range"));
}

} // namespace
} // namespace halfulp::reference::test
