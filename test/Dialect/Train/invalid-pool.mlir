// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @rank(%x: tensor<4xf32>) {
  // expected-error @+1 {{pools 1 to 3 dimensions that its input has, but is given 2 for rank 1}}
  %y = train.average_pool %x window [2, 2] strides [2, 2] padding [0, 0]
      : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @empty(%x: tensor<3x0xf32>) {
  // expected-error @+1 {{needs pooled sizes that are not 0}}
  %y = train.adaptive_average_pool %x to [2]
      : (tensor<3x0xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @window(%x: tensor<3x4xf32>) {
  // expected-error @+1 {{needs window sizes from 1 to 2^31 - 1, but has 0}}
  %y = train.average_pool %x window [0] strides [2] padding [0]
      : (tensor<3x4xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @padding(%x: tensor<3x4xf32>) {
  // expected-error @+1 {{needs padding of at most half a window, but 2 exceeds 1}}
  %y = train.average_pool %x window [3] strides [2] padding [2]
      : (tensor<3x4xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @large_window(%x: tensor<3x4xf32>) {
  // expected-error @+1 {{needs a window that fits in the padded input, but 5 exceeds 4}}
  %y:2 = train.max_pool %x window [3] strides [1] padding [0] dilations [2]
      : (tensor<3x4xf32>) -> (tensor<3x1xf32>, tensor<3x1xi64>)
  return
}

// -----

func.func @divisor(%x: tensor<3x4xf32>) {
  // expected-error @+1 {{needs a divisor that is not 0}}
  %y = train.average_pool %x window [2] strides [2] padding [0] divisor 0
      : (tensor<3x4xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @narrow_indices(%x: tensor<65536x65536xf32>) {
  // expected-error @+1 {{needs i64 indices for so many positions}}
  %y:2 = train.adaptive_max_pool %x to [1, 1]
      : (tensor<65536x65536xf32>) -> (tensor<1x1xf32>, tensor<1x1xi32>)
  return
}

// -----

func.func @negative_size(%x: tensor<3x4xf32>) {
  // expected-error @+1 {{needs sizes that are not negative}}
  %y = train.adaptive_average_pool %x to [-2]
      : (tensor<3x4xf32>) -> tensor<3x?xf32>
  return
}

// -----

func.func @indices(%dy: tensor<3x2xf32>, %x: tensor<3x4xf32>, %at: tensor<3x1xi64>) {
  // expected-error @+1 {{needs equal sizes of the gradient and the indices, but has 2 and 1}}
  %y = train.max_pool_backward %dy, %x, %at window [2] strides [2] padding [0] dilations [1]
      : (tensor<3x2xf32>, tensor<3x4xf32>, tensor<3x1xi64>) -> tensor<3x4xf32>
  return
}

// -----

func.func @gradient(%dy: tensor<2x2xf32>, %x: tensor<3x4xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient, but has 3 and 2}}
  %y = train.adaptive_average_pool_backward %dy, %x rank 1
      : (tensor<2x2xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @backward_rank(%dy: tensor<3x2xf32>, %x: tensor<3x4xf32>, %at: tensor<3x2xi32>) {
  // expected-error @+1 {{but is given -1 for rank 2}}
  %y = train.adaptive_max_pool_backward %dy, %x, %at rank -1
      : (tensor<3x2xf32>, tensor<3x4xf32>, tensor<3x2xi32>) -> tensor<3x4xf32>
  return
}
