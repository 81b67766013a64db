// N6, clause by clause. test/python/test_recast_outputs.py runs each.

// RUN: halfulp-opt %s --train-legalize-precision | FileCheck %s

!t = tensor<4x4xf32>
!low = tensor<4x4xbf16>

// CHECK-LABEL: @a_product_is_rounded_and_then_widened
// CHECK-SAME: -> (tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK: %[[SUM:.*]] = train.linear {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: %[[ROUNDED:.*]] = train.cast %[[SUM]] : tensor<4x4xf32> to tensor<4x4xf16>
// CHECK-NEXT: %[[WIDE:.*]] = train.cast %[[ROUNDED]] : tensor<4x4xf16> to tensor<4x4xf32>
// CHECK-NEXT: train.tanh %[[WIDE]] : (tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK-NEXT: %[[SUM:.*]] = train.matmul
// CHECK-NEXT: %[[ROUNDED:.*]] = train.cast %[[SUM]] : tensor<4x4xf32> to tensor<4x4xf16>
// CHECK-NEXT: train.cast %[[ROUNDED]] : tensor<4x4xf16> to tensor<4x4xf32>
func.func @a_product_is_rounded_and_then_widened(%x: !t) -> (!low, !t) {
  %y:2 = train.autocast to f16 recast_outputs -> !low, !t {
    %0 = train.linear %x, %x : (!t, !t) -> !low
    %1 = train.tanh %0 : (!low) -> !low
    %2 = train.matmul %x, %x : (!t, !t) -> !t
    train.yield %1, %2 : !low, !t
  }
  return %y#0, %y#1 : !low, !t
}

// CHECK-LABEL: @its_gradient_rounds
// CHECK: %[[DY:.*]] = train.gradient_sum for %{{.*}} from %arg1 {{.*}} -> tensor<4x4xbf16>
// CHECK-NEXT: train.matmul_backward %[[DY]]
func.func @its_gradient_rounds(%x: !t, %dy: !t) -> !t {
  %y = train.autocast to bf16 recast_outputs -> !t {
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    train.yield %0 : !t
  }
  %dx = train.gradient of(%y : !t) seeds(%dy : !t) for(%x : !t) -> !t
  return %dx : !t
}

// CHECK-LABEL: func.func @what_is_saved_is_narrow
// CHECK-SAME: -> (tensor<4x4xf32>, tensor<4x4xbf16>)
// CHECK-LABEL: func.func @backward
// CHECK-SAME: tensor<4x4xbf16> {train.saved = #train.saved<result 1, "a rounded copy of matmul
func.func @what_is_saved_is_narrow(%x: !t) -> !t {
  %y = train.autocast to bf16 recast_outputs -> !t {
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    %1 = train.sin %0 : (!t) -> !t
    train.yield %1 : !t
  }
  train.backward @backward of(%y : !t) {
  ^bb0(%dy: !t):
    %dx = train.gradient of(%y : !t) seeds(%dy : !t) for(%x : !t) -> !t
    train.yield %dx : !t
  }
  return %y : !t
}

// CHECK-LABEL: @a_result_with_no_gradient_gets_none
// CHECK-SAME: -> (tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-NOT: train.matmul_backward
// CHECK: train.gradient_sum for %arg0 :
func.func @a_result_with_no_gradient_gets_none(%x: !t) -> (!t, !t) {
  %y = train.autocast to bf16 recast_outputs -> !t {
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    %1 = train.stop_gradient %0 : !t
    train.yield %1 : !t
  }
  %dx = train.gradient of(%y : !t) for(%x : !t) -> !t
  return %y, %dx : !t, !t
}

// CHECK-LABEL: @other_ops_are_untouched
// CHECK-SAME: -> (tensor<1x1x4x4xbf16>, tensor<1x1x1x1xbf16>)
!image = tensor<1x1x4x4xf32>
!pixel = tensor<1x1x1x1xf32>
func.func @other_ops_are_untouched(%x: !image) -> (!image, !pixel) {
  %y:2 = train.autocast to bf16 recast_outputs -> !image, !pixel {
    %0, %lse = train.attention %x, %x, %x {scale = 1.0} : (!image, !image, !image) -> (!image, tensor<1x1x4xf32>)
    %1 = train.conv %x, %x strides [1, 1] padding [0, 0] dilations [1, 1] : (!image, !image) -> !pixel
    train.yield %0, %1 : !image, !pixel
  }
  return %y#0, %y#1 : !image, !pixel
}

// CHECK-LABEL: @other_types_are_untouched
// CHECK-SAME: -> (tensor<4x4xf64>, tensor<4x4xf16>)
!double = tensor<4x4xf64>
!half = tensor<4x4xf16>
func.func @other_types_are_untouched(%double: !double, %half: !half) -> (!double, !half) {
  %y:2 = train.autocast to bf16 edits {linear = "follow"} recast_outputs -> !double, !half {
    %0 = train.matmul %double, %double : (!double, !double) -> !double
    %1 = train.linear %half, %half : (!half, !half) -> !half
    train.yield %0, %1 : !double, !half
  }
  return %y#0, %y#1 : !double, !half
}

// With no bias there is no third result, and nothing uses the first.
// CHECK-LABEL: @absent_results_stay_absent
// CHECK-NOT: train.cast
// CHECK: train.linear_backward {{.*}} -> (tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-NEXT: %[[DW:.*]] = train.gradient_sum {{.*}} -> tensor<4x4xbf16>
// CHECK-NEXT: return %[[DW]]
func.func @absent_results_stay_absent(%x: !low) -> !low {
  %dw = train.autocast to bf16 recast_outputs -> !low {
    %unused, %0 = train.linear_backward %x, %x, %x : (!low, !low, !low) -> (!low, !low)
    train.yield %0 : !low
  }
  return %dw : !low
}

// CHECK-LABEL: @the_innermost_region_decides
// CHECK-SAME: -> (tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<4x4xbf16>)
func.func @the_innermost_region_decides(%x: !low) -> (!low, !low, !low) {
  %y:2 = train.autocast to bf16 recast_outputs -> !low, !low {
    %off = train.autocast off recast_outputs -> !low {
      %0 = train.matmul %x, %x : (!low, !low) -> !low
      train.yield %0 : !low
    }
    %plain = train.autocast to bf16 -> !low {
      %0 = train.matmul %x, %x : (!low, !low) -> !low
      train.yield %0 : !low
    }
    train.yield %off, %plain : !low, !low
  }
  %outside = train.matmul %x, %x : (!low, !low) -> !low
  return %y#0, %y#1, %outside : !low, !low, !low
}
