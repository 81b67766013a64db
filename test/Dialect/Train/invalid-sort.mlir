// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @dimension(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has no dimension 2 in a tensor of rank 2}}
  %y = train.argsort %x along 2 : (tensor<2x3xf32>) -> tensor<2x3xi64>
  return
}

// -----

func.func @no_row(%x: tensor<2x3xf32>, %sorted: tensor<f32>) {
  // expected-error @+1 {{needs one sorted row, or one for each row of values}}
  %y = train.search_sorted %x in %sorted : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xi64>
  return
}

// -----

func.func @other_rows(%x: tensor<2x3xf32>, %sorted: tensor<4x5xf32>) {
  // expected-error @+1 {{needs equal leading sizes of the values and the sorted rows, but has 2 and 4}}
  %y = train.search_sorted %x in %sorted : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x3xi64>
  return
}

// -----

func.func @long_row(%x: tensor<2xf32>, %sorted: tensor<1099511627776xf32>) {
  // expected-error @+1 {{needs sorted rows of fewer than 2^40 elements}}
  %y = train.search_sorted %x in %sorted : (tensor<2xf32>, tensor<1099511627776xf32>) -> tensor<2xi64>
  return
}

// -----

func.func @missing_size(%bound: i64, %seed: tensor<i64>) {
  // expected-error @+1 {{dynamic}}
  %y = train.random below %bound seed %seed {stream = 0 : i32} : tensor<?xi32>
  return
}
