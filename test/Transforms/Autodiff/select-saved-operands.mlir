// Most bodies here just yield what a backward would read.

// RUN: halfulp-opt %s --train-select-saved-operands | FileCheck %s

!wide = tensor<4x4xf32>
!low = tensor<4x4xbf16>

// CHECK-LABEL: @signatures(
// CHECK-SAME: -> (tensor<4x4xf32> {halfulp.name = "y"}, tensor<4x4xf32>)
// CHECK-NEXT: %[[H:.*]] = train.matmul
// CHECK-NEXT: %[[Y:.*]] = train.matmul
// CHECK-NEXT: return %[[Y]], %[[H]]
// CHECK: func.func @signatures_backward(
// CHECK-SAME: %arg0: {{.*}}<argument 1, "an argument, which exists anyway">}
// CHECK-SAME: %arg1: {{.*}}<result 1, "the result of matmul, which is costly to recompute">}
// CHECK-SAME: %arg2: {{.*}}<result 0, "a result, which exists anyway">}
// CHECK-SAME: %arg3: tensor<4x4xf32>) ->
// CHECK-NEXT: return %arg3, %arg2, %arg1, %arg0
func.func @signatures(%x: !wide, %w: !wide) -> (!wide {halfulp.name = "y"}) {
  %h = train.matmul %x, %w : (!wide, !wide) -> !wide
  %y = train.matmul %h, %w : (!wide, !wide) -> !wide
  train.backward @signatures_backward of(%y : !wide) {
  ^bb0(%dy: !wide):
    train.yield %dy, %y, %h, %w : !wide, !wide, !wide, !wide
  }
  return %y : !wide
}

// CHECK-LABEL: @weight_copy(%arg0: tensor<4x4xf32>) {
// CHECK-NEXT: return
// CHECK: @weight_copy_backward(%arg0: {{.*}}<argument 0,
// CHECK-NEXT: train.cast %arg0
func.func @weight_copy(%w: !wide) {
  %low = train.cast %w : !wide to !low
  train.backward @weight_copy_backward of(%w : !wide) {
  ^bb0(%dw: !wide):
    train.yield %low : !low
  }
  return
}

// CHECK-LABEL: @smallest_cut(%arg0: tensor<4x4xf32>) -> tensor<4x4xbf16>
// CHECK: @smallest_cut_backward(%arg0: tensor<4x4xbf16> {{.*}}"a rounded copy of matmul,
// CHECK-NEXT: %[[TANH:.*]] = train.tanh %arg0
// CHECK-NEXT: %[[ROUNDED:.*]] = train.cast %[[TANH]]
// CHECK-NEXT: train.mul %[[ROUNDED]], %arg0
func.func @smallest_cut(%x: !wide) {
  %0 = train.matmul %x, %x : (!wide, !wide) -> !wide
  %1 = train.cast %0 : !wide to !low
  %2 = train.tanh %1 : (!low) -> !wide
  %3 = train.cast %2 : !wide to !low
  %4 = train.mul %3, %1 : (!low, !low) -> !wide
  train.backward @smallest_cut_backward of(%x : !wide) {
  ^bb0(%dx: !wide):
    train.yield %1, %3, %4 : !low, !low, !wide
  }
  return
}

// CHECK-LABEL: @a_tie_recomputes_nothing_backward(
// CHECK-SAME: "the result of tanh, which is no larger than its inputs"
// CHECK-NEXT: return %arg0
func.func @a_tie_recomputes_nothing(%x: !wide) {
  %0 = train.matmul %x, %x : (!wide, !wide) -> !wide
  %1 = train.tanh %0 : (!wide) -> !wide
  train.backward @a_tie_recomputes_nothing_backward of(%x : !wide) {
  ^bb0(%dx: !wide):
    train.yield %1 : !wide
  }
  return
}

// CHECK-LABEL: @views(
// CHECK-SAME: -> (tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK: @views_backward(
// CHECK-NEXT: train.reshape %arg0
// CHECK-NEXT: train.slice %arg1
// CHECK-NEXT: train.transpose %arg2
func.func @views(%x: !wide) -> !wide {
  %y = train.matmul %x, %x : (!wide, !wide) -> !wide
  %h = train.matmul %y, %x : (!wide, !wide) -> !wide
  %of_argument = train.reshape %x : !wide to tensor<16xf32>
  %of_result = train.slice %y along 0 [0, 1, 1] : !wide to tensor<1x4xf32>
  %of_other = train.transpose %h [1, 0] : !wide to !wide
  train.backward @views_backward of(%y : !wide) {
  ^bb0(%dy: !wide):
    train.yield %of_argument, %of_result, %of_other : tensor<16xf32>, tensor<1x4xf32>, !wide
  }
  return %y : !wide
}

// The four terms take less memory than their sum, but a chain that long is not replayed.
// CHECK-LABEL: @a_long_sum_backward(
// CHECK-SAME: %arg0: tensor<4x4xf32> {{.*}}"the result of add, which has too many inputs to recompute">}, %arg1: tensor<4x4xf32>)
func.func @a_long_sum(%x: !wide) {
  %a = train.max %x over [0, 1] : (!wide) -> tensor<f32>
  %b = train.min %x over [0, 1] : (!wide) -> tensor<f32>
  %c = train.sum %x over [0, 1] : (!wide) -> tensor<f32>
  %d = train.mean %x over [0, 1] : (!wide) -> tensor<f32>
  %0 = train.add %x, %a : (!wide, tensor<f32>) -> !wide
  %1 = train.add %0, %b : (!wide, tensor<f32>) -> !wide
  %2 = train.add %1, %c : (!wide, tensor<f32>) -> !wide
  %3 = train.add %2, %d : (!wide, tensor<f32>) -> !wide
  train.backward @a_long_sum_backward of(%x : !wide) {
  ^bb0(%dx: !wide):
    train.yield %3 : !wide
  }
  return
}

// CHECK-LABEL: @unused_result(%arg0: tensor<4x4xf32>, %arg1: tensor<4x4xf32>) {
// CHECK: @unused_result_backward(%arg0: {{.*}}<argument 1, {{[^%]*}}%arg1: tensor<4x4xf32>)
// CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty() : tensor<4x4xf32>
// CHECK-NEXT: %[[DH:.*]], %{{.*}} = train.linear_backward %arg1, %[[EMPTY]], %arg0
// CHECK-NEXT: return %[[DH]]
func.func @unused_result(%x: !wide, %frozen: !wide) {
  %h = train.matmul %x, %x : (!wide, !wide) -> !wide
  train.backward @unused_result_backward of(%x : !wide) {
  ^bb0(%dy: !wide):
    %dh, %dw = train.linear_backward %dy, %h, %frozen : (!wide, !wide, !wide) -> (!wide, !wide)
    %dead = train.tanh %dw : (!wide) -> !wide
    train.yield %dh : !wide
  }
  return
}

// CHECK-LABEL: @value_gradient_alone(
// CHECK-SAME: -> tensor<1x1x4xf32> {
!heads = tensor<1x1x4x4xf32>
func.func @value_gradient_alone(%x: !heads) {
  %v = train.matmul %x, %x : (!heads, !heads) -> !heads
  %y, %lse = train.attention %x, %x, %v {scale = 1.0} : (!heads, !heads, !heads) -> (!heads, tensor<1x1x4xf32>)
  train.backward @value_gradient_alone_backward of(%y : !heads) {
  ^bb0(%dy: !heads):
    %d:3 = train.attention_backward %dy, %x, %x, %v, %y, %lse {scale = 1.0}
        : (!heads, !heads, !heads, !heads, !heads, tensor<1x1x4xf32>) -> (!heads, !heads, !heads)
    train.yield %d#2 : !heads
  }
  return
}

// CHECK-LABEL: @sizes(%arg0: tensor<?x4xf32>) -> index
// CHECK: %[[ROWS:.*]] = tensor.dim %arg0
// CHECK-NEXT: return %[[ROWS]]
// CHECK: @sizes_backward(%arg0: index {{.*}}<result 0, "a size">}, %arg1: tensor<?x4xf32>)
// CHECK: tensor.empty(%arg0)
// CHECK: %[[TWICE:.*]] = arith.addi %arg0, %arg0
// CHECK: train.iota sizes(%[[TWICE]])
func.func @sizes(%x: tensor<?x4xf32>) {
  %y = train.softmax %x along 1 : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %both = train.concat %x, %y along 0 : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  train.backward @sizes_backward of(%y : tensor<?x4xf32>) {
  ^bb0(%dy: tensor<?x4xf32>):
    %sum = train.gradient_sum for %y from %dy : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    %zero = arith.constant 0 : index
    %rows = tensor.dim %both, %zero : tensor<?x4xf32>
    %iota = train.iota sizes(%rows) : tensor<?xi64>
    train.yield %sum, %iota : tensor<?x4xf32>, tensor<?xi64>
  }
  return
}

// With one dynamic size instead of two, the wide copy must not look the smaller.
// CHECK-LABEL: @dynamic_reshape_backward(
// CHECK-SAME: tensor<?x?xbf16> {train.saved
// CHECK-NOT: tensor<?xf32> {train.saved
// CHECK: return
func.func @dynamic_reshape(%x: tensor<?x?xf32>, %rows: index, %columns: index) {
  %0 = train.softmax %x along 1 : (tensor<?x?xf32>) -> tensor<?x?xbf16>
  %count = arith.muli %rows, %columns : index
  %1 = train.exp %0 : (tensor<?x?xbf16>) -> tensor<?x?xf32>
  %2 = train.reshape %1 sizes(%count) : tensor<?x?xf32> to tensor<?xf32>
  train.backward @dynamic_reshape_backward of(%x : tensor<?x?xf32>) {
  ^bb0(%dx: tensor<?x?xf32>):
    train.yield %2 : tensor<?xf32>
  }
  return
}
