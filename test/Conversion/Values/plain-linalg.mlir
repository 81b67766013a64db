// RUN: halfulp-run %s | FileCheck %s

func.func @main() -> (tensor<f32>, tensor<2x2xf32>, tensor<3xi32>, tensor<2xbf16>, tensor<2xf32>) {
  // In sequence both ones are lost beside 2^24. The tree adds them to each other first.
  // CHECK-LABEL: result0
  // CHECK-NEXT: 16777218
  %terms = arith.constant dense<[16777216.0, 1.0, 0.0, 1.0]> : tensor<4xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%terms : tensor<4xf32>) outs(%zero : tensor<f32>) dimensions = [0]

  // CHECK-LABEL: result1
  // CHECK-NEXT: 101 104
  // CHECK-NEXT: 121 154
  %a = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xbf16>
  %b = arith.constant dense<[[1.0, 1.0], [0.0, 10.0], [0.0, 0.0]]> : tensor<3x2xbf16>
  %hundreds = arith.constant dense<100.0> : tensor<2x2xf32>
  %transposed = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (n, m)>]
      ins(%a, %b : tensor<2x3xbf16>, tensor<3x2xbf16>) outs(%hundreds : tensor<2x2xf32>) -> tensor<2x2xf32>

  // CHECK-LABEL: result2
  // CHECK-NEXT: 18 26 34
  %cube = arith.constant dense<[[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]]> : tensor<2x3x2xi32>
  %zeros = arith.constant dense<0> : tensor<3xi32>
  %apart = linalg.reduce { arith.addi } ins(%cube : tensor<2x3x2xi32>) outs(%zeros : tensor<3xi32>) dimensions = [0, 2]

  // CHECK-LABEL: result3
  // CHECK-NEXT: 5 6
  %fives = arith.constant dense<5.0> : tensor<2xbf16>
  %greatest = linalg.reduce { arith.maximumf } ins(%a : tensor<2x3xbf16>) outs(%fives : tensor<2xbf16>) dimensions = [1]

  // CHECK-LABEL: result4
  // CHECK-NEXT: 21.5 32.5
  %signal = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %taps = arith.constant dense<[1.0, 10.0]> : tensor<2xf32>
  %halves = arith.constant dense<0.5> : tensor<2xf32>
  %windows = linalg.conv_1d ins(%signal, %taps : tensor<3xf32>, tensor<2xf32>) outs(%halves : tensor<2xf32>) -> tensor<2xf32>
  return %sum, %transposed, %apart, %greatest, %windows : tensor<f32>, tensor<2x2xf32>, tensor<3xi32>, tensor<2xbf16>, tensor<2xf32>
}
