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
