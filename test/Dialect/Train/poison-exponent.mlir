// RUN: halfulp-opt %s --train-differentiate | FileCheck %s

!t = tensor<4xf32>

// Poison is a constant but no number, so it takes the rule for any exponent.
// CHECK: ub.poison
// CHECK: train.compare eq
// CHECK: train.select
func.func @main(%x: !t) -> !t {
  %exponent = ub.poison : i64
  %y = train.pow %x, %exponent : (!t, i64) -> !t
  %dx = train.gradient of(%y : !t) for(%x : !t) -> !t
  return %dx : !t
}
