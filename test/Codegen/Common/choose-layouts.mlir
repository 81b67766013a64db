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
