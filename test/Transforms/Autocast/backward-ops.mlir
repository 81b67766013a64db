// A backward op has the class of its forward op (N5).

// RUN: halfulp-opt %s --train-lower-autocast --train-fix-output-types | FileCheck %s

!wide = tensor<4x4xf32>
!low = tensor<4x4xbf16>
!row = tensor<4xf32>

// CHECK-LABEL: @gradients_keep_the_types_of_their_values
// CHECK-SAME: -> (tensor<4x4xf16>, tensor<4x4xf32>)
// CHECK: %[[DX:.*]], %[[DW:.*]] = train.linear_backward
// CHECK-SAME: (tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<4x4xbf16>) -> (tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-DAG: train.gradient_sum for %arg1 from %[[DX]] {{.*}} -> tensor<4x4xf16>
// CHECK-DAG: train.gradient_sum for %arg2 from %[[DW]] {{.*}} -> tensor<4x4xf32>
func.func @gradients_keep_the_types_of_their_values(%dy: !wide, %x: tensor<4x4xf16>, %w: !wide) -> (!low, !low) {
  %d:2 = train.autocast to bf16 recast_outputs -> !low, !low {
    %dx, %dw = train.linear_backward %dy, %x, %w : (!wide, tensor<4x4xf16>, !wide) -> (!low, !low)
    train.yield %dx, %dw : !low, !low
  }
  return %d#0, %d#1 : !low, !low
}

// CHECK-LABEL: @an_edit_reaches_it_but_not_its_statistics
// CHECK: train.layer_norm_backward {{.*}} (tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<4xf32>, tensor<4xf32>, tensor<4xbf16>)
func.func @an_edit_reaches_it_but_not_its_statistics(%x: !wide, %row: !row) {
  train.autocast to bf16 edits {layer_norm = "low"} {
    %d:2 = train.layer_norm_backward %x, %x, %row, %row weight %row from 1
        : (!wide, !wide, !row, !row, !row) -> (!wide, !row)
  }
  return
}

// CHECK-LABEL: @the_policy_decides
// CHECK: train.softmax_backward {{.*}} (tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<4x4xbf16>)
// CHECK: train.softmax_backward {{.*}} (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>)
func.func @the_policy_decides(%x: !low) {
  train.autocast to bf16 policy cpu {
    %dx = train.softmax_backward %x, %x, %x along 1 : (!low, !low, !low) -> !low
  }
  train.autocast to bf16 policy cuda {
    %dx = train.softmax_backward %x, %x, %x along 1 : (!low, !low, !low) -> !low
  }
  return
}
