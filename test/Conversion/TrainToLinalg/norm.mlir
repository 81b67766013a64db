// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @statistics_are_made_once_a_row
// CHECK-COUNT-2: linalg.reduce
// CHECK: math.sqrt
// CHECK-NEXT: arith.constant 1.0
// CHECK-NEXT: arith.divf
// CHECK-NEXT: linalg.yield
// CHECK-NEXT: } -> tensor<?xf32>
// CHECK-NOT: arith.divf
// CHECK: } -> tensor<?x8xf32>
func.func @statistics_are_made_once_a_row(%x: tensor<?x8xbf16>, %w: tensor<8xf32>) -> tensor<?x8xf32> {
  %y, %mean, %rstd = train.layer_norm %x weight %w from 1
      : (tensor<?x8xbf16>, tensor<8xf32>) -> (tensor<?x8xf32>, tensor<?xf32>, tensor<?xf32>)
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL: @bias_gradient_reads_only_dy
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<4x8xbf16>)
// CHECK: linalg.reduce {{.*}} dimensions = [0]
// CHECK-NOT: linalg.{{generic|reduce}}
// CHECK: return
func.func @bias_gradient_reads_only_dy(%dy: tensor<4x8xbf16>, %x: tensor<4x8xbf16>, %s: tensor<4xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %dx, %db = train.layer_norm_backward %dy, %x, %s, %s bias %b from 1
      : (tensor<4x8xbf16>, tensor<4x8xbf16>, tensor<4xf32>, tensor<4xf32>, tensor<8xf32>) -> (tensor<4x8xf32>, tensor<8xf32>)
  return %db : tensor<8xf32>
}

// CHECK-LABEL: @softmax
// CHECK: arith.maximumf
// CHECK: affine_map<(d0, d1, d2) -> (d0, d2)>
// CHECK: math.exp
// CHECK: linalg.reduce {{.*}} dimensions = [1]
// CHECK: arith.divf
func.func @softmax(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %y = train.softmax %x along 1 : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}
