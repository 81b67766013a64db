// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @mean
// CHECK: arith.extf %{{.*}} : bf16 to f32
// CHECK: linalg.reduce {{.*}} dimensions = [0, 2]
// CHECK: %[[N:.*]] = arith.constant 1.500000e+01 : f32
// CHECK: arith.divf %{{.*}}, %[[N]]
func.func @mean(%x: tensor<3x4x5xbf16>) -> tensor<4xf32> {
  %y = train.mean %x over [0, 2] : (tensor<3x4x5xbf16>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @maximum_starts_from_the_least
// CHECK: %[[LEAST:.*]] = arith.constant 0xFF800000 : f32
// CHECK: linalg.fill ins(%[[LEAST]]
// CHECK: arith.maximumf
func.func @maximum_starts_from_the_least(%x: tensor<4xf32>) -> tensor<f32> {
  %y = train.max %x over [0] : (tensor<4xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @no_sum_is_negative_zero
// CHECK: %[[ZERO:.*]] = arith.constant 0.000000e+00 : f32
// CHECK: arith.addf %[[ZERO]]
func.func @no_sum_is_negative_zero(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = train.sum %x over [] : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @cumsum
// CHECK: ordered.scan add along 1 reverse ins(%{{.*}} : tensor<2x?xi64>)
func.func @cumsum(%x: tensor<2x?xi1>) -> tensor<2x?xi64> {
  %y = train.cumsum %x along 1 reverse : (tensor<2x?xi1>) -> tensor<2x?xi64>
  return %y : tensor<2x?xi64>
}
