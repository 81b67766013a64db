// RUN: halfulp-opt %s --train-upcast-accumulators | FileCheck %s

!wide = tensor<4x4xf32>
!low = tensor<4x4xbf16>

// CHECK-LABEL: @a_value_rounds_by_a_cast
// CHECK-NEXT: %[[WIDE:.*]] = train.matmul %arg0, %arg0 {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: %[[Y:.*]] = train.cast %[[WIDE]] : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK-NEXT: return %[[Y]]
func.func @a_value_rounds_by_a_cast(%x: !low) -> !low {
  %y = train.matmul %x, %x : (!low, !low) -> !low
  return %y : !low
}

// CHECK-LABEL: @a_gradient_rounds_by_a_sum
// CHECK-NEXT: %[[WIDE:.*]] = train.embedding_backward {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: %[[DW:.*]] = train.gradient_sum for %arg1 from %[[WIDE]] {{.*}} -> tensor<4x4xbf16>
// CHECK-NEXT: return %[[DW]]
func.func @a_gradient_rounds_by_a_sum(%i: tensor<4xi64>, %w: !low, %dy: !low) -> !low {
  %dw = train.embedding_backward %i, %w, %dy : (tensor<4xi64>, !low, !low) -> !low
  return %dw : !low
}

// CHECK-LABEL: @a_contribution_does_not_round
// CHECK-NEXT: %[[A:.*]], %[[B:.*]] = train.matmul_backward {{.*}} -> (tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-NEXT: train.gradient_sum for %arg0 from %[[A]], %[[B]]
func.func @a_contribution_does_not_round(%x: !low) -> !low {
  %d:2 = train.matmul_backward %x, %x, %x : (!low, !low, !low) -> (!low, !low)
  %dx = train.gradient_sum for %x from %d#0, %d#1 : (!low, !low, !low) -> !low
  return %dx : !low
}

// CHECK-LABEL: @integers_sum_in_i64
// CHECK-NEXT: train.cumsum {{.*}} -> tensor<4xi64>
// CHECK-NEXT: train.cast {{.*}} to tensor<4xi8>
func.func @integers_sum_in_i64(%x: tensor<4xi8>) -> tensor<4xi8> {
  %y = train.cumsum %x along 0 : (tensor<4xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @f64_terms_do_not_narrow
// CHECK-NEXT: train.sum {{.*}} -> tensor<f64>
// CHECK-NEXT: train.cast {{.*}} to tensor<f32>
func.func @f64_terms_do_not_narrow(%x: tensor<4xf64>) -> tensor<f32> {
  %y = train.sum %x over [0] : (tensor<4xf64>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @only_sums_widen
// CHECK-NEXT: train.max {{.*}} -> tensor<4xbf16>
func.func @only_sums_widen(%x: !low) -> tensor<4xbf16> {
  %y = train.max %x over [0] : (!low) -> tensor<4xbf16>
  return %y : tensor<4xbf16>
}

module attributes {train.target = #train.target<cpu, accumulator = f64>} {
  // CHECK-LABEL: @statistics_reach_backward_wide
  // CHECK-NEXT: train.layer_norm {{.*}} -> (tensor<4x4xf64>, tensor<4xf64>, tensor<4xf64>)
  // CHECK-NEXT: %[[MEAN:.*]] = train.cast %mean : tensor<4xf64> to tensor<4xf32>
  // CHECK-NEXT: train.layer_norm_backward %arg0, %arg0, %mean, %rstd {{.*}} -> tensor<4x4xf64>
  // CHECK-NEXT: %[[DX:.*]] = train.gradient_sum
  // CHECK-NEXT: return %[[DX]], %[[MEAN]]
  func.func @statistics_reach_backward_wide(%x: !wide) -> (!wide, tensor<4xf32>) {
    %y, %mean, %rstd = train.layer_norm %x from 1 : (!wide) -> (!wide, tensor<4xf32>, tensor<4xf32>)
    %dx = train.layer_norm_backward %x, %x, %mean, %rstd from 1
        : (!wide, !wide, tensor<4xf32>, tensor<4xf32>) -> !wide
    return %dx, %mean : !wide, tensor<4xf32>
  }

  // CHECK-LABEL: @gradient_sums_widen
  // CHECK-NEXT: %[[FIRST:.*]] = train.cast %arg0 : tensor<4x4xf32> to tensor<4x4xf64>
  // CHECK-NEXT: train.gradient_sum for %arg0 from %[[FIRST]], %arg0 {{.*}} -> tensor<4x4xf32>
  func.func @gradient_sums_widen(%x: !wide) -> !wide {
    %dx = train.gradient_sum for %x from %x, %x : (!wide, !wide, !wide) -> !wide
    return %dx : !wide
  }
}
