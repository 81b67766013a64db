// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @no_strides(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs 1 to 3 strides, but has 0}}
  %y = train.conv %x, %w strides [] padding [] dilations []
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @stride(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs strides from 1 to 2^31 - 1, but has 0}}
  %y = train.conv %x, %w strides [0] padding [0] dilations [1]
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @dilation(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs dilations from 1 to 2^31 - 1, but has 4294967296}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [4294967296]
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @padding(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs padding for 1 spatial dimensions, but has 2}}
  %y = train.conv %x, %w strides [1] padding [0, 0] dilations [1]
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @end_padding(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs end padding from 0 to 2^31 - 1, but has -1}}
  %y = train.conv %x, %w strides [1] padding [0] to [-1] dilations [1]
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @output_padding(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{has output padding, but is not transposed}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1] output_padding [1]
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @no_groups(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs 1 or more groups}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1] groups 0
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @input_rank(%x: tensor<5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs rank 3 for its input, but has rank 1}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1]
      : (tensor<5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @weight_rank(%x: tensor<1x2x5xf32>, %w: tensor<4x2xf32>) {
  // expected-error @+1 {{needs rank 3 for its weight, but has rank 2}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1]
      : (tensor<1x2x5xf32>, tensor<4x2xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @channels(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs equal channels of the input and the weight, but has 2 and 4}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1] groups 2
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @filters(%x: tensor<1x6x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs equal counts of all filters and of those in whole groups, but has 4 and 3}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1] groups 3
      : (tensor<1x6x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @perhaps_depthwise(%x: tensor<1x?x5xf32>, %w: tensor<4x?x3xf32>) {
  // expected-error @+1 {{needs a static second size of its weight}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1] groups 2
      : (tensor<1x?x5xf32>, tensor<4x?x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @empty_kernel(%x: tensor<1x2x5xf32>, %w: tensor<4x2x0xf32>) {
  // expected-error @+1 {{needs a kernel that is not empty}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [1]
      : (tensor<1x2x5xf32>, tensor<4x2x0xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @large_kernel(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs a window that fits in the padded input, but 7 exceeds 5}}
  %y = train.conv %x, %w strides [1] padding [0] dilations [3]
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @bias(%x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{needs equal sizes of the bias and the result's channels, but has 2 and 4}}
  %y = train.conv %x, %w, %b strides [1] padding [0] dilations [1]
      : (tensor<1x2x5xf32>, tensor<4x2x3xf32>, tensor<2xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @nothing_left(%x: tensor<1x4x1xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs padding that leaves a result}}
  %y = train.conv %x, %w transposed strides [1] padding [2] dilations [1]
      : (tensor<1x4x1xf32>, tensor<4x2x3xf32>) -> tensor<1x4x3xf32>
  return
}

// -----

func.func @gradient(%dy: tensor<1x4x4xf32>, %x: tensor<1x2x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient, but has 3 and 4}}
  %y:3 = train.conv_backward %dy, %x, %w strides [1] padding [0] dilations [1]
      : (tensor<1x4x4xf32>, tensor<1x2x5xf32>, tensor<4x2x3xf32>) -> (tensor<1x2x5xf32>, tensor<4x2x3xf32>, tensor<4xf32>)
  return
}
