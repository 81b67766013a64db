// RUN: halfulp-opt %s %{prepare} --train-choose-layouts | FileCheck %s

// CHECK-LABEL: @read_transposed
// CHECK: ordered.contract {{.*}} : tensor<5x3xbf16>, tensor<3x?xbf16>) outs(%{{.*}} : tensor<5x?xf32>)
func.func @read_transposed(%a: tensor<?x3xbf16>, %b: tensor<3x5xbf16>) -> tensor<5x?xbf16> {
  %y = train.matmul %a, %b : (tensor<?x3xbf16>, tensor<3x5xbf16>) -> tensor<?x5xbf16>
  %t = train.transpose %y [1, 0] : tensor<?x5xbf16> to tensor<5x?xbf16>
  return %t : tensor<5x?xbf16>
}

// CHECK-LABEL: @read_both_ways
// CHECK: ordered.contract {{.*}} outs(%{{.*}} : tensor<2x5xf32>)
func.func @read_both_ways(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>) -> (tensor<2x5xf32>, tensor<5x2xf32>) {
  %y = train.matmul %a, %b : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  %t = train.transpose %y [1, 0] : tensor<2x5xf32> to tensor<5x2xf32>
  return %y, %t : tensor<2x5xf32>, tensor<5x2xf32>
}

// CHECK-LABEL: @scales_follow_their_factors
// CHECK: ordered.contract segment 256 chained ins({{.*}} : tensor<5x256xf8E5M2>, tensor<256x3xf8E4M3FN>)
// CHECK-SAME: scales({{.*}} : tensor<5x2xf32>, tensor<2x3xf32>)
func.func @scales_follow_their_factors(%a: tensor<3x256xf8E4M3FN>, %b: tensor<256x5xf8E5M2>, %s: tensor<3x2xf32>,
                                       %t: tensor<2x5xf32>, %init: tensor<3x5xf32>) -> tensor<5x3xf32> {
  %y = ordered.contract segment 256 chained ins(%a, %b : tensor<3x256xf8E4M3FN>, tensor<256x5xf8E5M2>)
      scales(%s, %t : tensor<3x2xf32>, tensor<2x5xf32>) outs(%init : tensor<3x5xf32>)
  %turned = train.transpose %y [1, 0] : tensor<3x5xf32> to tensor<5x3xf32>
  return %turned : tensor<5x3xf32>
}

// The sum equates a size of the product with one that is computed after it.
// CHECK-LABEL: @sizes_that_are_equated_later
// CHECK: ordered.contract {{.*}} : tensor<?x3xf32>, tensor<3x2xf32>) outs(%{{.*}} : tensor<?x2xf32>)
func.func @sizes_that_are_equated_later(%a: tensor<2x3xf32>, %b: tensor<3x?xf32>, %side: index)
    -> (tensor<?x2xf32>, tensor<3x?xf32>) {
  %y = train.matmul %a, %b : (tensor<2x3xf32>, tensor<3x?xf32>) -> tensor<2x?xf32>
  %t = train.transpose %y [1, 0] : tensor<2x?xf32> to tensor<?x2xf32>
  %columns = arith.muli %side, %side : index
  %positions = train.iota sizes(%columns) : tensor<?xi64>
  %sum = train.add %positions, %b : (tensor<?xi64>, tensor<3x?xf32>) -> tensor<3x?xf32>
  return %t, %sum : tensor<?x2xf32>, tensor<3x?xf32>
}
