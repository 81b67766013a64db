// The rules' values are tested in unit/Transforms/GradientTest.cpp.

// RUN: halfulp-opt %s --train-differentiate | FileCheck %s

!wide = tensor<4x4xf32>
!low = tensor<4x4xbf16>

// CHECK-LABEL: @contributions_meet_unrounded
// CHECK: %[[COS:.*]] = train.cos %arg0 : (tensor<4x4xbf16>) -> tensor<4x4xf32>
// CHECK-NEXT: %[[PRODUCT:.*]] = train.mul %arg1, %[[COS]] {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: %[[DX:.*]] = train.gradient_sum for %arg0 from %arg1, %[[PRODUCT]] {{.*}} -> tensor<4x4xbf16>
// CHECK-NEXT: return %[[DX]]
func.func @contributions_meet_unrounded(%x: !low, %dy: !low) -> !low {
  %0 = train.sin %x : (!low) -> !low
  %y = train.add %x, %0 : (!low, !low) -> !low
  %dx = train.gradient of(%y : !low) seeds(%dy : !low) for(%x : !low) -> !low
  return %dx : !low
}

// CHECK-LABEL: @autocast_operands_round_nothing
// CHECK: %[[LHS:.*]], %[[RHS:.*]] = train.matmul_backward {{.*}} -> (tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-NEXT: %[[DW:.*]] = train.gradient_sum for %arg0 from %[[LHS]], %[[RHS]] {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: return %[[DW]]
func.func @autocast_operands_round_nothing(%w: !wide, %dy: !low) -> !wide {
  %0 = train.autocast_operand %w : !wide to !low
  %y = train.matmul %0, %0 : (!low, !low) -> !low
  %dw = train.gradient of(%y : !low) seeds(%dy : !low) for(%w : !wide) -> !wide
  return %dw : !wide
}

// CHECK-LABEL: @a_cast_is_a_value_of_its_own
// CHECK: %[[CAST:.*]] = train.cast %arg0
// CHECK: %[[ROUNDED:.*]] = train.gradient_sum for %[[CAST]] {{.*}} -> tensor<4x4xbf16>
// CHECK-NEXT: train.gradient_sum for %arg0 from %[[ROUNDED]] {{.*}} -> tensor<4x4xf32>
func.func @a_cast_is_a_value_of_its_own(%w: !wide, %dy: !low) -> !wide {
  %0 = train.cast %w : !wide to !low
  %y = train.matmul %0, %0 : (!low, !low) -> !low
  %dw = train.gradient of(%y : !low) seeds(%dy : !low) for(%w : !wide) -> !wide
  return %dw : !wide
}

// CHECK-LABEL: @a_broadcast_sums_wide_products
// CHECK: %[[PRODUCT:.*]] = train.mul %arg2, %arg0 {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: %[[SUM:.*]] = train.sum %[[PRODUCT]] over [0] {{.*}} -> tensor<4xf32>
// CHECK-NEXT: train.gradient_sum for %arg1 from %[[SUM]] {{.*}} -> tensor<4xbf16>
// CHECK-NEXT: return
func.func @a_broadcast_sums_wide_products(%x: !low, %w: tensor<4xbf16>, %dy: !low) -> tensor<4xbf16> {
  %y = train.mul %x, %w : (!low, tensor<4xbf16>) -> !low
  %dw = train.gradient of(%y : !low) seeds(%dy : !low) for(%w : tensor<4xbf16>) -> tensor<4xbf16>
  return %dw : tensor<4xbf16>
}

// CHECK-LABEL: @no_sum_where_it_would_do_nothing
// CHECK: %[[DX:.*]] = train.transpose %arg1
// CHECK-NEXT: return %[[DX]]
func.func @no_sum_where_it_would_do_nothing(%x: !low, %dy: !low) -> !low {
  %y = train.transpose %x [1, 0] : !low to !low
  %dx = train.gradient of(%y : !low) seeds(%dy : !low) for(%x : !low) -> !low
  return %dx : !low
}

// CHECK-LABEL: @only_what_is_asked_for
// CHECK-NOT: train.cos
// CHECK: %[[DX:.*]], %[[DW:.*]] = train.linear_backward %arg3, %{{[^,]*}}, %arg1 :
// CHECK-NEXT: return %[[DW]]
func.func @only_what_is_asked_for(%x: !wide, %w: !wide, %b: tensor<4xf32>, %dy: !wide) -> !wide {
  %0 = train.sin %x : (!wide) -> !wide
  %y = train.linear %0, %w, %b : (!wide, !wide, tensor<4xf32>) -> !wide
  %dw = train.gradient of(%y : !wide) seeds(%dy : !wide) for(%w : !wide) -> !wide
  return %dw : !wide
}

// CHECK-LABEL: @a_stopped_gradient_is_zero
// CHECK: train.stop_gradient
// CHECK-NEXT: %[[ZEROS:.*]] = train.gradient_sum for %arg0 :
// CHECK-NEXT: return %[[ZEROS]]
func.func @a_stopped_gradient_is_zero(%x: !wide) -> !wide {
  %no_rule = math.atan %x : !wide
  %y = train.stop_gradient %no_rule : !wide
  %dx = train.gradient of(%y : !wide) for(%x : !wide) -> !wide
  return %dx : !wide
}

// CHECK-LABEL: @seeds_default_to_ones
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1.0
// CHECK-DAG: %[[SIZE:.*]] = tensor.dim %arg0
// CHECK: train.full %[[ONE]] sizes(%[[SIZE]]) : f64 to tensor<?xf16>
func.func @seeds_default_to_ones(%x: tensor<?xf16>) -> tensor<?xf16> {
  %dx = train.gradient of(%x : tensor<?xf16>) for(%x : tensor<?xf16>) -> tensor<?xf16>
  return %dx : tensor<?xf16>
}

// CHECK-LABEL: @contributions_have_the_accumulators_type
// CHECK: %[[SUM:.*]] = train.sum %arg1 over [0] {{.*}} -> tensor<4xf64>
// CHECK-NEXT: train.gradient_sum for %arg0 from %[[SUM]] {{.*}} -> tensor<4xf32>
module attributes {train.target = #train.target<cpu, accumulator = f64>} {
  func.func @contributions_have_the_accumulators_type(%x: tensor<4xf32>, %dy: !wide) -> tensor<4xf32> {
    %y = train.broadcast %x : tensor<4xf32> to !wide
    %dx = train.gradient of(%y : !wide) seeds(%dy : !wide) for(%x : tensor<4xf32>) -> tensor<4xf32>
    return %dx : tensor<4xf32>
  }
}
