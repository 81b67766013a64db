// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @name(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{unknown recipe 'fp8'; the known ones are delayed, current, block, mxfp8, nvfp4}}
  %y = train.linear %x, %x recipe <fp8>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @key(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{a recipe has no 'backward'}}
  %y = train.linear %x, %x recipe <current, backward = none>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @override(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{unknown backward_override 'original'; the known ones are high_precision, dequantized}}
  %y = train.linear %x, %x recipe <current, backward_override = original>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @format(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{unknown format 'e3m4'; the known ones are e4m3, e5m2, e2m1}}
  %y = train.linear %x, %x recipe <current, forward = (<e3m4, scale = current>, <e4m3, scale = current>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @delayed_override(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{delayed scaling refuses backward_override = dequantized}}
  %y = train.linear %x, %x recipe <delayed, backward_override = dequantized> state "a"
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @delayed_original(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{has delayed scaling, which refuses save_original_input}}
  %y = train.linear %x, %x recipe <delayed> state "a" save_original_input
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @delayed_unnamed(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs a name for its delayed scales}}
  %y = train.linear %x, %x recipe <delayed>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @half_delayed(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{x has one delayed scale, so both its copies need that rule and one format}}
  %y = train.linear %x, %x recipe <delayed, forward = (<e4m3, scale = current>, <e4m3, scale = delayed>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @delayed_block(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{a delayed scale is for a whole tensor}}
  %y = train.linear %x, %x recipe <delayed, forward = (<e4m3, scale = delayed, block = 1x128>, <e4m3, scale = current>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @unequal_blocks(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{in forward, both operands' blocks need the same number of terms}}
  %y = train.linear %x, %x recipe <current, forward = (<e4m3, scale = e8m0, block = 1x32>, <e4m3, scale = current>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @oblong(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{a block is one line of terms, or a square}}
  %y = train.linear %x, %x recipe <mxfp8, forward = (<e4m3, scale = e8m0, block = 1x32>, <e4m3, scale = e8m0, block = 2x32>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @square_input(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{in forward, only the weight may have square blocks}}
  %y = train.linear %x, %x recipe <mxfp8, forward = (<e4m3, scale = e8m0, block = 32x32>, <e4m3, scale = e8m0, block = 1x32>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @no_block(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{an e8m0 or e4m3 scale needs a block of 16, 32, 64 or 128 terms}}
  %y = train.linear %x, %x recipe <current, forward = (<e4m3, scale = e8m0>, <e4m3, scale = current>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @short_chain(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{a block with an f32 scale has 128 terms}}
  %y = train.linear %x, %x recipe <mxfp8, forward = (<e4m3, scale = current, block = 1x32>, <e4m3, scale = e8m0, block = 1x32>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @lone_transform(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{a Hadamard transform cancels only if both operands have it}}
  %y = train.linear %x, %x recipe <current, weight_gradient = (<e4m3, scale = current, hadamard>, <e4m3, scale = current>)>
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @f64(%x: tensor<4x4xf64>) {
  // expected-error @+1 {{has a recipe, but f64 is never narrowed (N5)}}
  %y = train.linear %x, %x recipe <current> : (tensor<4x4xf64>, tensor<4x4xf64>) -> tensor<4x4xf64>
  return
}

// -----

func.func @no_copy(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs a quantizer for its rows or its columns}}
  %y:1 = train.quantize %x 
      : (tensor<4x4xf32>) -> (tensor<f32>)
  return
}

// -----

func.func @unpadded(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs equal computed and declared sizes, but has 16 and 4}}
  %y:3 = train.quantize %x rows <e4m3, scale = current>
      : (tensor<4x4xf32>) -> (tensor<4x4xf8E4M3FN>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @types(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs tensors of (f8E4M3FN, f32, f32) as its results}}
  %y:3 = train.quantize %x rows <e4m3, scale = current>
      : (tensor<4x4xf32>) -> (tensor<4x16xf8E5M2>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @no_scale(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{takes a scale if, and only if, it is delayed}}
  %y:3 = train.quantize %x rows <e4m3, scale = delayed>
      : (tensor<4x4xf32>) -> (tensor<4x16xf8E4M3FN>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @no_seed(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{takes a seed if, and only if, it rounds stochastically}}
  %y:3 = train.quantize %x rows <e4m3, scale = current, stochastic>
      : (tensor<4x4xf32>) -> (tensor<4x16xf8E4M3FN>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @transformed_rows(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{has a Hadamard transform only for its column copy}}
  %y:3 = train.quantize %x rows <e4m3, scale = current, hadamard>
      : (tensor<4x4xf32>) -> (tensor<4x16xf8E4M3FN>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @vector(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a matrix, or a batch of rank 3}}
  %y:3 = train.quantize %x rows <e4m3, scale = current> : (tensor<4xf32>) -> (tensor<4x16xf8E4M3FN>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @too_many_terms(%q: tensor<4x16xf8E4M3FN>, %s: tensor<f32>) {
  // expected-error @+1 {{needs no more terms than its copy has, but 17 exceeds 16}}
  %y = train.dequantize(%q, %s) <e4m3, scale = current> : (tensor<4x16xf8E4M3FN>, tensor<f32>) -> tensor<4x17xf32>
  return
}

// -----

func.func @missing_part(%q: tensor<4x16xf8E4M3FN>) {
  // expected-error @+1 {{needs tensors of (f8E4M3FN, f32) as its copy}}
  %y = train.dequantize(%q) <e4m3, scale = current> : (tensor<4x16xf8E4M3FN>) -> tensor<4x4xf32>
  return
}

// -----

func.func @too_few_scales(%q: tensor<4x64xf8E4M3FN>, %s: tensor<4x1xf8E8M0FNU>) {
  // expected-error @+1 {{needs equal given and padded sizes of the parts of its copy, but has 1 and 2}}
  %y = train.dequantize(%q, %s) <e4m3, scale = e8m0, block = 1x32>
      : (tensor<4x64xf8E4M3FN>, tensor<4x1xf8E8M0FNU>) -> tensor<4x4xf32>
  return
}

// -----

func.func @wrong_format(%q: tensor<4x16xf8E4M3FN>, %s: tensor<f32>) {
  // expected-error @+1 {{needs tensors of (f8E5M2, f32) as its left copy}}
  %y = train.quantized_matmul input_gradient(%q, %s), (%q, %s) recipe <current>
      : (tensor<4x16xf8E4M3FN>, tensor<f32>, tensor<4x16xf8E4M3FN>, tensor<f32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @groups(%x: tensor<4x4xf32>, %w: tensor<2x3x4xf32>, %sizes: tensor<3xi64>) {
  // expected-error @+1 {{needs equal numbers of groups and of weights, but has 3 and 2}}
  %y = train.grouped_linear %x, %w groups %sizes
      : (tensor<4x4xf32>, tensor<2x3x4xf32>, tensor<3xi64>) -> tensor<4x3xf32>
  return
}
