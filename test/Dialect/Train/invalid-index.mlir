// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @embedding(%i: tensor<2xi64>, %w: tensor<3x4xf32>) {
  // expected-error @+1 {{needs a padding index within the table}}
  %y = train.embedding %i, %w {padding_index = 3}
      : (tensor<2xi64>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @embedding_backward(%i: tensor<2xi64>, %w: tensor<3x4xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient, but has 2 and 3}}
  %y = train.embedding_backward %i, %w, %w
      : (tensor<2xi64>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @index(%x: tensor<4xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{needs from 1 to 1 index tensors, but has 2}}
  %y = train.index %x[%i, %i] : (tensor<4xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<2xf32>
  return
}

// -----

func.func @index_backward(%x: tensor<4xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient, but has 2 and 4}}
  %y = train.index_backward %x, %x[%i]
      : (tensor<4xf32>, tensor<4xf32>, tensor<2xi64>) -> tensor<4xf32>
  return
}

// -----

func.func @index_add(%x: tensor<4xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{needs equal sizes to broadcast the values, but has 4 and 2}}
  %y = train.index_add %x[%i], %x : (tensor<4xf32>, tensor<2xi64>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @index_put_of_integers(%i: tensor<2xi64>, %value: f64) {
  // expected-error @+1 {{has a floating operand and an integer result}}
  %y = train.index_put %i[%i], %value : (tensor<2xi64>, tensor<2xi64>, f64) -> tensor<2xi64>
  return
}

// -----

func.func @index_put_into_integers(%i: tensor<2xi64>, %value: f64) {
  // expected-error @+1 {{has an integer input and a floating result}}
  %y = train.index_put %i[%i], %value : (tensor<2xi64>, tensor<2xi64>, f64) -> tensor<2xf32>
  return
}

// -----

func.func @index_put_backward(%x: tensor<4xf32>, %i: tensor<2xi64>, %value: tensor<f32>) {
  // expected-error @+1 {{needs 2 results, but has 1}}
  %y = train.index_put_backward %x, %x[%i], %value : (tensor<4xf32>, tensor<4xf32>, tensor<2xi64>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

func.func @bags_without_offsets(%i: tensor<2xi64>, %w: tensor<3x4xf32>) {
  // expected-error @+1 {{needs rank 2 for its indices, but has rank 1}}
  %y = train.embedding_bag sum %i, %w : (tensor<2xi64>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @scaled_mean(%i: tensor<2xi64>, %w: tensor<3x4xf32>, %s: tensor<2xf32>) {
  // expected-error @+1 {{takes scales only for a sum}}
  %y = train.embedding_bag mean %i, %w offsets %i scales %s : (tensor<2xi64>, tensor<3x4xf32>, tensor<2xi64>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @no_last_offset(%i: tensor<2xi64>, %w: tensor<3x4xf32>, %o: tensor<0xi64>) {
  // expected-error @+1 {{needs a last offset}}
  %y = train.embedding_bag max %i, %w offsets %o {include_last_offset} : (tensor<2xi64>, tensor<3x4xf32>, tensor<0xi64>) -> tensor<0x4xf32>
  return
}
