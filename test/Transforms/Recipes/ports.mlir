// What recipes add to a signature.

// RUN: halfulp-opt %s --split-input-file --verify-diagnostics --train-legalize-precision | FileCheck %s

!x = tensor<8x32xbf16>
!w = tensor<3x4x32xbf16>
!y = tensor<8x4xbf16>
!sizes = tensor<3xi32>

// Each group has scales of its own, and dy's is read when backward runs.
// CHECK-LABEL: @delayed(
// CHECK-SAME: %arg3: tensor<3xf32> {halfulp.name = "experts.x.scale"}, %arg4: tensor<3xf32> {halfulp.name = "experts.w.scale"})
// CHECK-SAME: -> (tensor<8x4xbf16>, tensor<3xf32> {halfulp.name = "experts.x.amax"}, tensor<3xf32> {halfulp.name = "experts.w.amax"},
// CHECK-LABEL: @delayed_backward(
// CHECK-SAME: tensor<8x4xbf16>, %[[SCALE:[a-z0-9]+]]: tensor<3xf32> {halfulp.name = "experts.dy.scale"})
// CHECK-SAME: -> (tensor<3x4x32xbf16>, tensor<3xf32> {halfulp.name = "experts.dy.amax"})
// CHECK-SAME: attributes {halfulp.forward = "delayed"}
// CHECK: columns <e5m2, scale = delayed> scale %[[SCALE]]
func.func @delayed(%x: !x, %w: !w, %sizes: !sizes) -> !y {
  %y = train.grouped_linear %x, %w groups %sizes recipe <delayed> state "experts" : (!x, !w, !sizes) -> !y
  train.backward @delayed_backward of(%y : !y) {
  ^bb0(%dy: !y):
    %dw = train.gradient of(%y : !y) seeds(%dy : !y) for(%w : !w) -> !w
    train.yield %dw : !w
  }
  return %y : !y
}

// -----

!t = tensor<4x4xf32>

// Layers that share a state share its scales, and give the greater amax.
// CHECK-LABEL: @shared_state(
// CHECK-SAME: {halfulp.name = "both.w.scale"}) -> (tensor<4x4xf32>, tensor<f32> {halfulp.name = "both.x.amax"}, tensor<f32> {halfulp.name = "both.w.amax"})
// CHECK: train.maximum
// CHECK-NOT: train.maximum
func.func @shared_state(%x: !t, %w: !t) -> !t {
  %0 = train.linear %x, %w recipe <delayed> state "both" : (!t, !t) -> !t
  %1 = train.linear %0, %w recipe <delayed> state "both" : (!t, !t) -> !t
  return %1 : !t
}

// Two layers that get one dy still draw apart (N12).
// CHECK-LABEL: @draws(
// CHECK-SAME: %arg4: tensor<i64> {halfulp.name = "rounding_seed"})
// CHECK: train.quantize %arg3 {{.*}} seed %arg4 {stream = [[#FIRST:]] : i32}
// CHECK: train.quantize %arg3 {{.*}} seed %arg4 {stream = [[#FIRST + 2]] : i32}
func.func @draws(%x: !t, %v: !t, %w: !t, %dy: !t) -> !t {
  %0 = train.linear %x, %v recipe <nvfp4> : (!t, !t) -> !t
  %1 = train.linear %x, %w recipe <nvfp4> : (!t, !t) -> !t
  %dx = train.gradient of(%0, %1 : !t, !t) seeds(%dy, %dy : !t, !t) for(%x : !t) -> !t
  return %dx : !t
}

// -----

!t = tensor<4x4xf32>

// A layer that is called twice has one state, which the caller's signature gets.
// CHECK-LABEL: func.func @caller(
// CHECK-SAME: {halfulp.name = "inner.x.scale"}
// CHECK-NOT: call
func.func private @layer(%x: !t, %w: !t) -> !t {
  %y = train.linear %x, %w recipe <delayed> state "inner" : (!t, !t) -> !t
  return %y : !t
}
func.func @caller(%x: !t, %w: !t) -> !t {
  %0 = call @layer(%x, %w) : (!t, !t) -> !t
  %1 = call @layer(%0, %w) : (!t, !t) -> !t
  return %1 : !t
}

// -----

// expected-error @+1 {{a recipe adds to the signature of @layer, but it is used as a value}}
func.func @layer(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = train.linear %x, %x recipe <delayed> state "a" : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
func.func @address() -> ((tensor<4x4xf32>) -> tensor<4x4xf32>) {
  %f = func.constant @layer : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %f : (tensor<4x4xf32>) -> tensor<4x4xf32>
}

// -----

// Two layers cannot share scales for different numbers of groups.
func.func @clash(%x: tensor<4x4xf32>, %w: tensor<2x4x4xf32>, %sizes: tensor<2xi64>) -> tensor<4x4xf32> {
  %0 = train.linear %x, %x recipe <delayed> state "a" : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-error @+1 {{this layer needs the argument "a.x.scale" as 'tensor<2xf32>', but it is 'tensor<f32>'}}
  %1 = train.grouped_linear %0, %w groups %sizes recipe <delayed> state "a"
      : (tensor<4x4xf32>, tensor<2x4x4xf32>, tensor<2xi64>) -> tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// -----

!t = tensor<4x4xf32>

// An argument that has the name already is used.
// CHECK-LABEL: @own_seed(%arg0: tensor<i64> {halfulp.name = "rounding_seed"}, %arg1: tensor<4x4xf32>) ->
// CHECK: seed %arg0
func.func @own_seed(%seed: tensor<i64> {halfulp.name = "rounding_seed"}, %x: !t) -> !t {
  %d:2 = train.linear_backward %x, %x, %x recipe <nvfp4> : (!t, !t, !t) -> (!t, !t)
  return %d#0 : !t
}
