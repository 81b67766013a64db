// RUN: halfulp-opt %s %{prepare} --train-permute-products | FileCheck %s

// CHECK-LABEL: @scales_follow_their_factors
// CHECK: ordered.contract segment 256 chained ins({{.*}} : tensor<5x256xf8E5M2>, tensor<256x6xf8E4M3FN>)
// CHECK-SAME: scales({{.*}} : tensor<5x2xf32>, tensor<2x6xf32>)
// CHECK: halfulp.permuted
func.func @scales_follow_their_factors(%a: tensor<6x256xf8E4M3FN>, %b: tensor<256x5xf8E5M2>, %s: tensor<6x2xf32>,
                                       %t: tensor<2x5xf32>, %init: tensor<6x5xf32>) -> tensor<2x5x3xf32> {
  %y = ordered.contract segment 256 chained ins(%a, %b : tensor<6x256xf8E4M3FN>, tensor<256x5xf8E5M2>)
      scales(%s, %t : tensor<6x2xf32>, tensor<2x5xf32>) outs(%init : tensor<6x5xf32>)
  %split = train.reshape %y : tensor<6x5xf32> to tensor<2x3x5xf32>
  %turned = train.transpose %split [0, 2, 1] : tensor<2x3x5xf32> to tensor<2x5x3xf32>
  return %turned : tensor<2x5x3xf32>
}
