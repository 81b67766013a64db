// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @rounds_once
// CHECK: arith.sitofp %{{.*}} : i32 to bf16
// CHECK: arith.truncf %{{.*}} : f64 to f16
func.func @rounds_once(%i: tensor<4xi32>, %d: tensor<4xf64>) -> (tensor<4xbf16>, tensor<4xf16>) {
  %a = train.cast %i : tensor<4xi32> to tensor<4xbf16>
  %b = train.cast %d : tensor<4xf64> to tensor<4xf16>
  return %a, %b : tensor<4xbf16>, tensor<4xf16>
}

// CHECK-LABEL: @keeps_a_round_trip
// CHECK: arith.truncf %{{.*}} : f32 to bf16
// CHECK: arith.extf %{{.*}} : bf16 to f32
func.func @keeps_a_round_trip(%x: tensor<4xf32>) -> tensor<4xf32> {
  %narrow = train.cast %x : tensor<4xf32> to tensor<4xbf16>
  %wide = train.cast %narrow : tensor<4xbf16> to tensor<4xf32>
  return %wide : tensor<4xf32>
}

// CHECK-LABEL: @sums_in_the_widest_contribution
// CHECK: %[[SUM:.*]] = arith.addf %{{.*}} : f64
// CHECK: %[[ZERO:.*]] = arith.constant 0.000000e+00 : f64
// CHECK: %[[POSITIVE:.*]] = arith.addf %[[SUM]], %[[ZERO]]
// CHECK: arith.truncf %[[POSITIVE]] : f64 to bf16
func.func @sums_in_the_widest_contribution(%x: tensor<4xbf16>, %a: tensor<4xf32>, %b: tensor<4xf64>) -> tensor<4xbf16> {
  %dx = train.gradient_sum for %x from %a, %b : (tensor<4xbf16>, tensor<4xf32>, tensor<4xf64>) -> tensor<4xbf16>
  return %dx : tensor<4xbf16>
}
