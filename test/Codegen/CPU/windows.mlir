// RUN: halfulp-run %s | FileCheck %s

func.func @main() -> (tensor<3xf32>, tensor<2x3xf32>, tensor<f32>) {
  %x = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf32>

  // Windows of two, two apart, each read backwards.
  // CHECK-LABEL: result0
  // CHECK-NEXT: 21 43 65
  %shape = tensor.empty() : tensor<2x3xf32>
  %windows = linalg.generic {iterator_types = ["parallel", "parallel"],
      indexing_maps = [affine_map<(k, o) -> (2 * o + 1 - k)>, affine_map<(k, o) -> (k, o)>]}
      ins(%x : tensor<6xf32>) outs(%shape : tensor<2x3xf32>) {
  ^bb0(%element: f32, %unused: f32):
    linalg.yield %element : f32
  } -> tensor<2x3xf32>
  %taps = arith.constant dense<[[10.0, 10.0, 10.0], [1.0, 1.0, 1.0]]> : tensor<2x3xbf16>
  %three = tensor.empty() : tensor<3xf32>
  %sums = ordered.dot segment 256 ins(%windows, %taps : tensor<2x3xf32>, tensor<2x3xbf16>) outs(%three : tensor<3xf32>)

  // CHECK-LABEL: result1
  // CHECK-NEXT: 2 4 6
  // CHECK-NEXT: 1 3 5

  // One chain would lose both ones beside 2^24.
  // CHECK-LABEL: result2
  // CHECK-NEXT: 16777218
  %terms = arith.constant dense<[16777216.0, 0.0, 1.0, 1.0]> : tensor<4xf32>
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %one = tensor.empty() : tensor<f32>
  %segments = ordered.dot segment 2 ins(%terms, %ones : tensor<4xf32>, tensor<4xf32>) outs(%one : tensor<f32>)
  return %sums, %windows, %segments : tensor<3xf32>, tensor<2x3xf32>, tensor<f32>
}
