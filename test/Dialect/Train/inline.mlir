// RUN: halfulp-opt %s --inline | FileCheck %s

!t = tensor<4xf32>

// Upstream's inliner leaves a train.backward in its own function.
// CHECK-LABEL: @main(
// CHECK-NEXT: train.exp
// CHECK-NEXT: call @forward
func.func @main(%x: !t) -> !t {
  %y = call @plain(%x) : (!t) -> !t
  %z = call @forward(%y) : (!t) -> !t
  return %z : !t
}

func.func private @plain(%x: !t) -> !t {
  %y = train.exp %x : (!t) -> !t
  return %y : !t
}

func.func private @forward(%x: !t) -> !t {
  train.backward @backward of(%x : !t) {
  ^bb0(%dx: !t):
    train.yield %dx : !t
  }
  return %x : !t
}
