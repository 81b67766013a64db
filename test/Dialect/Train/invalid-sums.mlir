// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @sum(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs its dimensions in ascending order}}
  %y = train.sum %x over [1, 0] : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @mean(%x: tensor<4xf32>) {
  // expected-error @+1 {{has no dimension 1 in a tensor of rank 1}}
  %y = train.mean %x over [1] : (tensor<4xf32>) -> tensor<f32>
  return
}

// -----

func.func @max(%x: tensor<0xf32>) {
  // expected-error @+1 {{needs at least one term}}
  %y = train.max %x over [0] : (tensor<0xf32>) -> tensor<f32>
  return
}

// -----

func.func @min(%x: tensor<0xf32>) {
  // expected-error @+1 {{needs at least one term}}
  %y = train.min %x over [0] : (tensor<0xf32>) -> tensor<f32>
  return
}

// -----

func.func @cumsum(%x: tensor<4xf32>) {
  // expected-error @+1 {{has a floating operand and an integer result}}
  %y = train.cumsum %x along 0 : (tensor<4xf32>) -> tensor<4xi64>
  return
}

// -----

func.func @linear(%x: tensor<4xf32>, %w: tensor<2x3xf32>) {
  // expected-error @+1 {{needs equal last sizes of the input and the weight, but has 4 and 3}}
  %y = train.linear %x, %w : (tensor<4xf32>, tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @linear_weight(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs rank 2 for its weight, but has rank 1}}
  %y = train.linear %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return
}

// -----

func.func @linear_bias(%x: tensor<4xf32>, %w: tensor<2x4xf32>) {
  // expected-error @+1 {{needs equal sizes to broadcast the bias, but has 4 and 2}}
  %y = train.linear %x, %w, %x
      : (tensor<4xf32>, tensor<2x4xf32>, tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @linear_backward(%x: tensor<4xf32>, %w: tensor<4x4xf32>) {
  // expected-error @+1 {{needs 3 results, but has 2}}
  %y:2 = train.linear_backward %x, %x, %w, %x
      : (tensor<4xf32>, tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4x4xf32>)
  return
}

// -----

func.func @matmul(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{needs equal contracted sizes, but has 3 and 2}}
  %y = train.matmul %a, %a : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @matmul_rank(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs factors of rank 2 or more}}
  %y = train.matmul %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return
}

// -----

func.func @matmul_backward(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient, but has 4 and 3}}
  %y:2 = train.matmul_backward %a, %a, %b
      : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<3x4xf32>) -> (tensor<2x3xf32>, tensor<3x4xf32>)
  return
}

// -----

func.func @layer_norm(%x: tensor<4xf32>, %w: tensor<3xf32>) {
  // expected-error @+1 {{needs equal normalized sizes and parameter sizes, but has 4 and 3}}
  %y:3 = train.layer_norm %x weight %w from 0
      : (tensor<4xf32>, tensor<3xf32>) -> (tensor<4xf32>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @narrow_statistics(%x: tensor<4xf32>) {
  // expected-error @+1 {{result #1 must be ranked tensor of 32-bit float or 64-bit float}}
  %y:3 = train.layer_norm %x from 0
      : (tensor<4xf32>) -> (tensor<4xf32>, tensor<bf16>, tensor<f32>)
  return
}

// -----

func.func @layer_norm_backward(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs equal sizes of the rows and their statistics}}
  %y = train.layer_norm_backward %x, %x, %x, %x from 0
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @softmax(%x: tensor<4xf32>) {
  // expected-error @+1 {{has no dimension -1 in a tensor of rank 1}}
  %y = train.softmax %x along -1 : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @softmax_backward(%x: tensor<4xf32>, %p: tensor<3xf32>) {
  // expected-error @+1 {{needs equal sizes of the input and the output, but has 4 and 3}}
  %y = train.softmax_backward %x, %x, %p along 0
      : (tensor<4xf32>, tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @attention(%q: tensor<1x1x2x4xf32>, %k: tensor<1x1x2x8xf32>) {
  // expected-error @+1 {{needs equal depths of the query and the key, but has 4 and 8}}
  %y:2 = train.attention %q, %k, %q {scale = 1.0}
      : (tensor<1x1x2x4xf32>, tensor<1x1x2x8xf32>, tensor<1x1x2x4xf32>) -> (tensor<1x1x2x4xf32>, tensor<1x1x2xf32>)
  return
}

// -----

func.func @attention_types(%q: tensor<1x1x2x4xf32>, %k: tensor<1x1x2x4xbf16>) {
  // expected-error @+1 {{all of {query, key, value} have same element type}}
  %y:2 = train.attention %q, %k, %q {scale = 1.0}
      : (tensor<1x1x2x4xf32>, tensor<1x1x2x4xbf16>, tensor<1x1x2x4xf32>) -> (tensor<1x1x2x4xf32>, tensor<1x1x2xf32>)
  return
}

// -----

func.func @attention_mask(%q: tensor<1x1x2x4xf32>, %m: tensor<3xi1>) {
  // expected-error @+1 {{needs equal sizes to broadcast the mask, but has 3 and 2}}
  %y:2 = train.attention %q, %q, %q mask %m {scale = 1.0}
      : (tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<3xi1>) -> (tensor<1x1x2x4xf32>, tensor<1x1x2xf32>)
  return
}

// -----

func.func @attention_seed(%q: tensor<1x1x2x4xf32>) {
  // expected-error @+1 {{needs a seed for its dropout}}
  %y:2 = train.attention %q, %q, %q {scale = 1.0, dropout = 0.5}
      : (tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>) -> (tensor<1x1x2x4xf32>, tensor<1x1x2xf32>)
  return
}

// -----

func.func @attention_backward(%q: tensor<1x1x2x4xf32>, %lse: tensor<1x1x3xf32>) {
  // expected-error @+1 {{needs equal sizes of the queries and their lse, but has 2 and 3}}
  %y:3 = train.attention_backward %q, %q, %q, %q, %q, %lse {scale = 1.0}
      : (tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x3xf32>) -> (tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>, tensor<1x1x2x4xf32>)
  return
}
