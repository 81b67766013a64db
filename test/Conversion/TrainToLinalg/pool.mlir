// RUN: halfulp-opt --train-convert-to-linalg %s | FileCheck %s

!x = tensor<?x8x8xbf16>
!y = tensor<?x4x4xbf16>
!indices = tensor<?x4x4xi32>

// CHECK-LABEL: @reads_each_tap_and_the_winner
// CHECK: linalg.generic
// CHECK-COUNT-9: tensor.extract %arg0
// CHECK: linalg.generic
// CHECK: tensor.extract
// CHECK-NOT: {{tensor.extract|linalg.generic|ordered}}
func.func @reads_each_tap_and_the_winner(%x: !x) -> !y {
  %y, %at = train.max_pool %x window [3, 3] strides [2, 2] padding [1, 1] dilations [1, 1] : (!x) -> (!y, !indices)
  return %y : !y
}

// At most four such windows hold a position.
// CHECK-LABEL: @backward_gathers
// CHECK: linalg.generic
// CHECK-COUNT-4: tensor.extract %arg0
// CHECK-NOT: {{tensor.extract|linalg.generic|ordered}}
func.func @backward_gathers(%dy: !y, %x: !x, %at: !indices) -> tensor<?x8x8xf32> {
  %dx = train.max_pool_backward %dy, %x, %at window [3, 3] strides [2, 2] padding [1, 1] dilations [1, 1]
      : (!y, !x, !indices) -> tensor<?x8x8xf32>
  return %dx : tensor<?x8x8xf32>
}

// CHECK-LABEL: @a_global_pool_is_a_mean
// CHECK-NOT: tensor.extract
// CHECK: linalg.reduce {{.*}} dimensions = [1, 2]
// CHECK: arith.divf
func.func @a_global_pool_is_a_mean(%x: tensor<3x?x?xbf16>) -> tensor<3x1x1xf32> {
  %y = train.adaptive_average_pool %x to [1, 1] : (tensor<3x?x?xbf16>) -> tensor<3x1x1xf32>
  return %y : tensor<3x1x1xf32>
}

// CHECK-LABEL: @many_windows_add_in_sequence
// CHECK: ordered.dot {{.*}} : tensor<400x1x1xf32>, tensor<400x1x1xf32>)
func.func @many_windows_add_in_sequence(%dy: tensor<20x20xbf16>, %x: tensor<1x1xbf16>) -> tensor<1x1xf32> {
  %dx = train.adaptive_average_pool_backward %dy, %x rank 2 : (tensor<20x20xbf16>, tensor<1x1xbf16>) -> tensor<1x1xf32>
  return %dx : tensor<1x1xf32>
}
