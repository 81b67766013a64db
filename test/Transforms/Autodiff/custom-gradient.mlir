// RUN: halfulp-opt %s --train-lower-autocast --train-differentiate | FileCheck %s

!t = tensor<4x4xf32>

// The body takes the place of tanh's rule. It reads a forward value, and gets
// zeros for the result that nothing uses.
// CHECK-LABEL: @replaces(
// CHECK-SAME: %[[X:[^:]*]]: tensor<4x4xf32>, %[[SEED:[^:]*]]:
// CHECK-NEXT: %[[T:.*]] = train.tanh
// CHECK-NEXT: train.stop_gradient %[[T]]
// CHECK-NEXT: %[[Z:.*]] = train.stop_gradient %[[X]]
// CHECK-NEXT: %[[ZEROS:.*]] = train.gradient_sum for %[[Z]] :
// CHECK-NEXT: %[[PRODUCT:.*]] = train.mul %[[SEED]], %[[T]]
// CHECK-NEXT: %[[DX:.*]] = train.add %[[PRODUCT]], %[[ZEROS]]
// CHECK-NEXT: return %[[DX]]
func.func @replaces(%x: !t, %seed: !t) -> !t {
  %t = train.tanh %x : (!t) -> !t
  %y, %z = train.custom_gradient of(%t, %x : !t, !t) for(%x : !t) -> !t, !t {
  ^bb0(%dy: !t, %dz: !t):
    %product = train.mul %dy, %t : (!t, !t) -> !t
    %sum = train.add %product, %dz : (!t, !t) -> !t
    train.yield %sum : !t
  }
  %dx = train.gradient of(%y : !t) seeds(%seed : !t) for(%x : !t) -> !t
  return %dx : !t
}

// Autocast's type reaches the result and the body.
// CHECK-LABEL: @retyped(
// CHECK: train.neg %{{.*}} : (tensor<4x4xbf16>) -> tensor<4x4xbf16>
// CHECK-NEXT: train.gradient_sum for %arg0 {{.*}} -> tensor<4x4xf32>
func.func @retyped(%x: !t) -> !t {
  %h = train.autocast to bf16 -> !t {
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    train.yield %0 : !t
  }
  %y = train.custom_gradient of(%h : !t) for(%x : !t) -> !t {
  ^bb0(%dy: !t):
    %reversed = train.neg %dy : (!t) -> !t
    train.yield %reversed : !t
  }
  %dx = train.gradient of(%y : !t) for(%x : !t) -> !t
  return %dx : !t
}
