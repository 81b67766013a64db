// RUN: halfulp-opt %s --train-fix-output-types | FileCheck %s

!wide = tensor<4x4xf32>
!low = tensor<4x4xbf16>

// CHECK-LABEL: @reaches_the_signature
// CHECK-SAME: -> tensor<16xf32>
// CHECK-NEXT: train.embedding_backward {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: train.neg {{.*}} -> tensor<4x4xf32>
func.func @reaches_the_signature(%i: tensor<4xi64>, %w: !wide, %dy: !low) -> tensor<16xbf16> {
  %dw = train.embedding_backward %i, %w, %dy : (tensor<4xi64>, !wide, !low) -> !low
  %0 = train.neg %dw : (!low) -> !low
  %1 = train.reshape %0 : !low to tensor<16xbf16>
  return %1 : tensor<16xbf16>
}

// CHECK-LABEL: @passes_through_views
// CHECK-SAME: -> tensor<?xf32>
func.func @passes_through_views(%i: tensor<4xi64>, %w: !wide, %dy: !low) -> tensor<?xbf16> {
  %dw = train.embedding_backward %i, %w, %dy : (tensor<4xi64>, !wide, !low) -> !low
  %0 = tensor.expand_shape %dw [[0, 1], [2]] output_shape [2, 2, 4] : !low into tensor<2x2x4xbf16>
  %1 = tensor.collapse_shape %0 [[0, 1, 2]] : tensor<2x2x4xbf16> into tensor<16xbf16>
  %2 = tensor.extract_slice %1[0] [8] [1] : tensor<16xbf16> to tensor<8xbf16>
  %3 = tensor.cast %2 : tensor<8xbf16> to tensor<?xbf16>
  return %3 : tensor<?xbf16>
}

// CHECK-LABEL: @each_result_has_its_own
// CHECK-SAME: -> (tensor<4x4xbf16>, tensor<4x4xf32>, tensor<4xf16>)
func.func @each_result_has_its_own(%dy: !wide, %x: !low, %w: !wide, %b: tensor<4xf16>)
    -> (!wide, !low, tensor<4xf32>) {
  %d:3 = train.linear_backward %dy, %x, %w, %b
      : (!wide, !low, !wide, tensor<4xf16>) -> (!wide, !low, tensor<4xf32>)
  return %d#0, %d#1, %d#2 : !wide, !low, tensor<4xf32>
}

// CHECK-LABEL: @a_contribution_stays_wide
// CHECK-NEXT: train.softmax_backward {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: train.gradient_sum {{.*}} -> tensor<4x4xbf16>
func.func @a_contribution_stays_wide(%x: !low) -> !wide {
  %0 = train.softmax_backward %x, %x, %x along 1 : (!low, !low, !low) -> !wide
  %dx = train.gradient_sum for %x from %0 : (!low, !wide) -> !wide
  return %dx : !wide
}

// CHECK-LABEL: @a_request
// CHECK-SAME: -> tensor<4x4xbf16>
func.func @a_request(%x: !low) -> !wide {
  %dx = train.gradient of(%x : !low) for(%x : !low) -> !wide
  return %dx : !wide
}
