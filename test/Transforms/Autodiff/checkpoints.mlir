// RUN: halfulp-opt %s --train-select-saved-operands | FileCheck %s

!t = tensor<4x4xf32>

// Backward is given the checkpoint's input, and runs the costly ops again.
// CHECK-LABEL: @hidden(
// CHECK-NOT: checkpoint
// CHECK: @hidden_backward(
// CHECK-SAME: %arg0: {{.*}}<argument 1,
// CHECK-SAME: %arg1: {{.*}}<result 1, "an input of a checkpoint">}
// CHECK-SAME: %arg2: tensor<4x4xf32>) ->
// CHECK-NEXT: %[[A:.*]] = train.matmul %arg1, %arg0 {halfulp.checkpointed}
// CHECK-NEXT: %[[B:.*]] = train.matmul %[[A]], %arg0 {halfulp.checkpointed}
// CHECK-NEXT: return %[[B]]
func.func @hidden(%x: !t, %w: !t) -> !t {
  %h = train.matmul %x, %w : (!t, !t) -> !t
  train.checkpoint
  train.checkpoint
  %a = train.matmul %h, %w : (!t, !t) -> !t
  train.end_checkpoint
  %b = train.matmul %a, %w : (!t, !t) -> !t
  %y = train.matmul %b, %w : (!t, !t) -> !t
  train.end_checkpoint
  train.backward @hidden_backward of(%y : !t) {
  ^bb0(%dy: !t):
    train.yield %b : !t
  }
  return %y : !t
}

// The second checkpoint starts from the first one's result, though a cheap op
// makes that. Otherwise backward would replay all the checkpoints before.
// CHECK-LABEL: @chain_backward(
// CHECK-SAME: %arg0: {{.*}}<argument 1,
// CHECK-SAME: %arg1: {{.*}}<result 1, "an input of a checkpoint">}
// CHECK-NEXT: train.matmul %arg1, %arg0
// CHECK-NEXT: return
func.func @chain(%x: !t, %w: !t) -> !t {
  train.checkpoint
  %a = train.matmul %x, %w : (!t, !t) -> !t
  %h = train.tanh %a : (!t) -> !t
  train.end_checkpoint
  train.checkpoint
  %b = train.matmul %h, %w : (!t, !t) -> !t
  %y = train.tanh %b : (!t) -> !t
  train.end_checkpoint
  train.backward @chain_backward of(%y : !t) {
  ^bb0(%dy: !t):
    train.yield %b : !t
  }
  return %y : !t
}

// CHECK-LABEL: @no_backward(
// CHECK-NEXT: train.tanh
// CHECK-NEXT: return
func.func @no_backward(%x: !t) -> !t {
  train.checkpoint
  %y = train.tanh %x : (!t) -> !t
  train.end_checkpoint
  return %y : !t
}

// A checkpoint runs again only when backward gets to it, so that the values of
// one at a time are alive.
// CHECK-LABEL: @late_backward(
// CHECK-NEXT: train.softmax {{.*}} along 1 {halfulp.checkpointed}
// CHECK-NEXT: train.mul
// CHECK-NEXT: train.softmax {{.*}} along 0 {halfulp.checkpointed}
// CHECK-NEXT: train.mul
func.func @late(%x: !t) -> !t {
  train.checkpoint
  %a = train.softmax %x along 0 : (!t) -> !t
  %h = train.tanh %a : (!t) -> !t
  train.end_checkpoint
  train.checkpoint
  %b = train.softmax %h along 1 : (!t) -> !t
  %y = train.tanh %b : (!t) -> !t
  train.end_checkpoint
  train.backward @late_backward of(%y : !t) {
  ^bb0(%dy: !t):
    %dh = train.mul %dy, %b : (!t, !t) -> !t
    %dx = train.mul %dh, %a : (!t, !t) -> !t
    train.yield %dx : !t
  }
  return %y : !t
}
