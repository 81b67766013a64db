// RUN: halfulp-opt %s --train-legalize-precision | FileCheck %s

!x = tensor<8x4x5xbf16>
!c = tensor<4xf32>

// Backward takes the input, the weight, the two statistics and dy.
// CHECK-LABEL: @training_backward(
// CHECK-SAME:  %arg0: tensor<8x4x5xbf16> {train.saved = #train.saved<argument 0
// CHECK-SAME:  %arg1: tensor<4xf32> {train.saved = #train.saved<argument 1
// CHECK-SAME:  %arg2: tensor<4xf32> {train.saved = #train.saved<result 1
// CHECK-SAME:  %arg3: tensor<4xf32> {train.saved = #train.saved<result 2
// CHECK-SAME:  %arg4: tensor<8x4x5xbf16>) ->
func.func @training(%x: !x, %w: !c, %b: !c) -> !x {
  %y:3 = train.batch_norm %x weight %w bias %b : (!x, !c, !c) -> (!x, !c, !c)
  train.backward @training_backward of(%y#0 : !x) {
  ^bb0(%dy: !x):
    %d:3 = train.gradient of(%y#0 : !x) seeds(%dy : !x) for(%x, %w, %b : !x, !c, !c) -> !x, !c, !c
    train.yield %d#0, %d#1, %d#2 : !x, !c, !c
  }
  return %y#0 : !x
}

// With frozen statistics, dx needs neither the input nor the mean (N9).
// CHECK-LABEL: @frozen_backward(
// CHECK-SAME:  %arg0: tensor<4xf32> {train.saved = #train.saved<argument 1
// CHECK-SAME:  %arg1: tensor<4xf32> {train.saved = #train.saved<result 1
// CHECK-SAME:  %arg2: tensor<8x4x5xbf16>) ->
func.func @frozen(%x: !x, %w: !c, %running: !c) -> !x {
  %y:3 = train.batch_norm %x weight %w running %running, %running frozen : (!x, !c, !c, !c) -> (!x, !c, !c)
  train.backward @frozen_backward of(%y#0 : !x) {
  ^bb0(%dy: !x):
    %dx = train.gradient of(%y#0 : !x) seeds(%dy : !x) for(%x : !x) -> !x
    train.yield %dx : !x
  }
  return %y#0 : !x
}
