// RUN: halfulp-opt %s --split-input-file --train-insert-probes=check-finite --verify-diagnostics

func.func @plain(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'arith.mulf' op cannot be probed}}
  %y = arith.mulf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @source(%y: tensor<4xf32>, %x: tensor<3xf32>) {
  // expected-error @+1 {{source}}
  %fault = train.check_finite %y from(%x) : (tensor<4xf32>, tensor<3xf32>) -> tensor<i32>
  return
}

// -----

func.func @exact(%y: tensor<4xf32>, %x: tensor<3xf64>) {
  // expected-error @+1 {{needs equal sizes of the value and of the exact one, but has 4 and 3}}
  %row = train.measure %y against %x : (tensor<4xf32>, tensor<3xf64>) -> tensor<288xf64>
  return
}
