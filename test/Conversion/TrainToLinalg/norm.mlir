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

// CHECK-LABEL: @batch_norm_has_two_sums_for_three_gradients
// CHECK-COUNT-2: linalg.reduce {{.*}} dimensions = [0, 2]
// CHECK-NOT: linalg.reduce
// CHECK: return
!images = tensor<?x4x7x7xf32>
!channels = tensor<4xf32>
func.func @batch_norm_has_two_sums_for_three_gradients(%x: !images, %s: !channels) -> (!images, !channels, !channels) {
  %d:3 = train.batch_norm_backward %x, %x, %s, %s weight %s bias %s
      : (!images, !images, !channels, !channels, !channels, !channels) -> (!images, !channels, !channels)
  return %d#0, %d#1, %d#2 : !images, !channels, !channels
}

// CHECK-LABEL: @frozen_batch_norm_sums_nothing
// CHECK-NOT: linalg.reduce
// CHECK: return
func.func @frozen_batch_norm_sums_nothing(%x: !images, %s: !channels) -> !images {
  %y:3 = train.batch_norm %x running %s, %s frozen : (!images, !channels, !channels) -> (!images, !channels, !channels)
  return %y#0 : !images
}

// CHECK-LABEL: @batch_norm_of_a_matrix_sums_its_columns
// CHECK-COUNT-2: linalg.reduce {{.*}} ins(%{{.*}} : tensor<9x4xf32>) {{.*}} dimensions = [0]
func.func @batch_norm_of_a_matrix_sums_its_columns(%x: tensor<9x4xf32>) -> tensor<9x4xf32> {
  %y:3 = train.batch_norm %x : (tensor<9x4xf32>) -> (tensor<9x4xf32>, !channels, !channels)
  return %y#0 : tensor<9x4xf32>
}

// CHECK-LABEL: @log_softmax_takes_one_logarithm_a_row
// CHECK: math.log
// CHECK-NEXT: linalg.yield
// CHECK-NEXT: } -> tensor<2xf32>
func.func @log_softmax_takes_one_logarithm_a_row(%x: tensor<2x9xbf16>) -> tensor<2x9xf32> {
  %y:3 = train.log_softmax %x along 1 : (tensor<2x9xbf16>) -> (tensor<2x9xf32>, tensor<2xf32>, tensor<2xf32>)
  return %y#0 : tensor<2x9xf32>
}

// CHECK-LABEL: @the_gradient_of_a_sum_of_magnitudes_needs_no_norm
// CHECK-NOT: linalg.reduce
// CHECK: return
func.func @the_gradient_of_a_sum_of_magnitudes_needs_no_norm(%dy: tensor<f32>, %x: tensor<9xf32>) -> tensor<9xf32> {
  %dx = train.vector_norm_backward %dy, %x over [0] {order = 1.0} : (tensor<f32>, tensor<9xf32>) -> tensor<9xf32>
  return %dx : tensor<9xf32>
}
