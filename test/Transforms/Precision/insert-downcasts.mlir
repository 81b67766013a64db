// RUN: halfulp-opt %s --train-insert-downcasts | FileCheck %s

!wide = tensor<4xf32>
!low = tensor<4xbf16>

// CHECK-LABEL: @each_op_rounds
// CHECK-NEXT: %[[SUM:.*]] = train.add %arg0, %arg0 {{.*}} -> tensor<4xf32>
// CHECK-NEXT: %[[ROUNDED:.*]] = train.cast %[[SUM]] : tensor<4xf32> to tensor<4xbf16>
// CHECK-NEXT: %[[TANH:.*]] = train.tanh %[[ROUNDED]] {{.*}} -> tensor<4xf32>
// CHECK-NEXT: train.cast %[[TANH]] : tensor<4xf32> to tensor<4xbf16>
func.func @each_op_rounds(%x: !low) -> !low {
  %0 = train.add %x, %x : (!low, !low) -> !low
  %1 = train.tanh %0 : (!low) -> !low
  return %1 : !low
}

// CHECK-LABEL: @moves_stay_narrow
// CHECK-NOT: f32
// CHECK: return
func.func @moves_stay_narrow(%x: !low, %i: tensor<4xi64>, %s: f64) -> !low {
  %0 = train.full %s : f64 to !low
  %1 = train.concat %x, %0 along 0 : (!low, !low) -> tensor<8xbf16>
  %2 = train.slice_backward %x, %1 along 0 [0, 4, 1] : (!low, tensor<8xbf16>) -> tensor<8xbf16>
  %3 = train.index %2[%i] : (tensor<8xbf16>, tensor<4xi64>) -> !low
  return %3 : !low
}

// CHECK-LABEL: @a_move_that_narrows
// CHECK-NEXT: %[[WIDE:.*]] = train.slice_backward {{.*}} -> tensor<4xf32>
// CHECK-NEXT: train.gradient_sum for %arg1 from %[[WIDE]] {{.*}} -> tensor<4xbf16>
func.func @a_move_that_narrows(%dy: !wide, %x: !low) -> !low {
  %dx = train.slice_backward %dy, %x along 0 [0, 4, 1] : (!wide, !low) -> !low
  return %dx : !low
}

// CHECK-LABEL: @an_f64_tensor_but_no_scalar_widens
// CHECK-NEXT: train.mul {{.*}}, f64) -> tensor<4xf32>
// CHECK-NEXT: train.mul {{.*}}, tensor<f64>) -> tensor<4xf64>
// CHECK-NEXT: train.cast {{.*}} to tensor<4xf32>
func.func @an_f64_tensor_but_no_scalar_widens(%x: !wide, %scalar: f64, %tensor: tensor<f64>) -> !wide {
  %0 = train.mul %x, %scalar : (!wide, f64) -> !wide
  %1 = train.mul %0, %tensor : (!wide, tensor<f64>) -> !wide
  return %1 : !wide
}

// CHECK-LABEL: @equal_casts_are_shared
// CHECK-NEXT: %[[LOW:.*]] = train.cast %arg0 : tensor<4xf32> to tensor<4xbf16>
// CHECK-NEXT: %[[HALF:.*]] = train.cast %arg0 : tensor<4xf32> to tensor<4xf16>
// CHECK-NEXT: return %[[LOW]], %[[LOW]], %[[LOW]], %[[HALF]]
func.func @equal_casts_are_shared(%x: !wide) -> (!low, !low, !low, tensor<4xf16>) {
  %0 = train.autocast_operand %x : !wide to !low
  %1 = train.autocast_operand %x : !wide to !low
  %2 = train.cast %x : !wide to !low
  %3 = train.autocast_operand %x : !wide to tensor<4xf16>
  return %0, %1, %2, %3 : !low, !low, !low, tensor<4xf16>
}

// CHECK-LABEL: @a_cast_pair_stays
// CHECK-NEXT: train.cast %arg0 : tensor<4xf32> to tensor<4xbf16>
// CHECK-NEXT: train.cast {{.*}} : tensor<4xbf16> to tensor<4xf32>
func.func @a_cast_pair_stays(%x: !wide) -> !wide {
  %0 = train.cast %x : !wide to !low
  %1 = train.cast %0 : !low to !wide
  return %1 : !wide
}

// CHECK-LABEL: @identities_go
// CHECK-NEXT: return %arg0
func.func @identities_go(%x: !low) -> !low {
  %0 = train.stop_gradient %x : !low
  %1 = train.cast %0 : !low to !low
  return %1 : !low
}

// CHECK-LABEL: @sums_are_for_another_pass
// CHECK-NEXT: train.sum {{.*}} -> tensor<bf16>
func.func @sums_are_for_another_pass(%x: !low) -> tensor<bf16> {
  %0 = train.sum %x over [0] : (!low) -> tensor<bf16>
  return %0 : tensor<bf16>
}

// CHECK-LABEL: @fast_math_flags_go
// CHECK-NEXT: arith.mulf %arg0, %arg0 : f32
func.func @fast_math_flags_go(%x: f32) -> f32 {
  %0 = arith.mulf %x, %x fastmath<contract> : f32
  return %0 : f32
}
