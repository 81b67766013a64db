// RUN: halfulp-opt --split-input-file --verify-diagnostics %s

func.func @reduced_dimension(%x: tensor<4xf32>, %y: tensor<f32>) {
  // expected-error @+1 {{reduces a dimension that its input lacks}}
  %0 = ordered.reduce add along 1 ins(%x : tensor<4xf32>) outs(%y : tensor<f32>)
  return
}

// -----

func.func @narrow_terms(%x: tensor<4xbf16>, %y: tensor<bf16>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of 32-bit float}}
  %0 = ordered.reduce add along 0 ins(%x : tensor<4xbf16>) outs(%y : tensor<bf16>)
  return
}

// -----

func.func @destination(%x: tensor<4x8xf32>, %y: tensor<8xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its destination, but has 4 and 8}}
  %0 = ordered.reduce add along 1 ins(%x : tensor<4x8xf32>) outs(%y : tensor<8xf32>)
  return
}

// -----

func.func @scanned_dimension(%x: tensor<4xf32>) {
  // expected-error @+1 {{scans a dimension that its input lacks}}
  %0 = ordered.scan add along -1 ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
  return
}

// -----

func.func @updates(%i: tensor<3xi64>, %x: tensor<4x8xf32>) {
  // expected-error @+1 {{needs equal numbers of indices and updates, but has 3 and 4}}
  %0 = ordered.scatter add ins(%i, %x : tensor<3xi64>, tensor<4x8xf32>) outs(%x : tensor<4x8xf32>)
  return
}

// -----

func.func @contracted_sizes(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{needs equal contracted sizes, but has 8 and 4}}
  %0 = ordered.contract segment 256 ins(%x, %x : tensor<4x8xf32>, tensor<4x8xf32>) outs(%x : tensor<4x8xf32>)
  return
}

// -----

func.func @factor_ranks(%x: tensor<4x4xf32>, %v: tensor<4xf32>) {
  // expected-error @+1 {{needs factors of one rank, 2 or more}}
  %0 = ordered.contract segment 256 ins(%x, %v : tensor<4x4xf32>, tensor<4xf32>) outs(%v : tensor<4xf32>)
  return
}

// -----

func.func @narrowed_factor(%x: tensor<4x4xf64>, %y: tensor<4x4xf32>) {
  // expected-error @+1 {{needs an f64 result for an f64 factor}}
  %0 = ordered.contract segment 256 ins(%x, %x : tensor<4x4xf64>, tensor<4x4xf64>) outs(%y : tensor<4x4xf32>)
  return
}

// -----

func.func @unequal_factors(%x: tensor<4x8xf32>, %y: tensor<3x8xf32>, %z: tensor<8xf32>) {
  // expected-error @+1 {{needs equal sizes of the factors, but has 4 and 3}}
  %0 = ordered.dot segment 256 ins(%x, %y : tensor<4x8xf32>, tensor<3x8xf32>) outs(%z : tensor<8xf32>)
  return
}

// -----

func.func @empty_segment(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{attribute 'segment' failed to satisfy constraint}}
  %0 = ordered.contract segment 0 ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>)
  return
}

// -----

!x = tensor<1x1x4x8xf32>

func.func @missing_lse(%x: !x) {
  // expected-error @+1 {{needs 2 destinations}}
  %0 = ordered.attention %x, %x, %x outs(%x) {scale = 1.0}
      : (!x, !x, !x, !x) -> !x
  return
}

// -----

!x = tensor<1x1x4x8xf32>

func.func @bias_that_would_broadcast(%x: !x, %bias: tensor<1x1x1x4xf32>, %lse: tensor<1x1x4xf32>) {
  // expected-error @+1 {{needs equal sizes of all terms of a score, but has 4 and 1}}
  %0:2 = ordered.attention %x, %x, %x bias %bias outs(%x, %lse) {scale = 1.0}
      : (!x, !x, !x, tensor<1x1x1x4xf32>, !x, tensor<1x1x4xf32>) -> (!x, tensor<1x1x4xf32>)
  return
}

// -----

!x = tensor<1x1x4x8xf32>

func.func @impossible_dropout(%x: !x, %seed: tensor<i64>, %lse: tensor<1x1x4xf32>) {
  // expected-error @+1 {{needs a dropout probability from 0 to 1}}
  %0:2 = ordered.attention %x, %x, %x seed %seed outs(%x, %lse) {scale = 1.0, dropout = 2.0}
      : (!x, !x, !x, tensor<i64>, !x, tensor<1x1x4xf32>) -> (!x, tensor<1x1x4xf32>)
  return
}

// -----

!x = tensor<1x1x4x8xf32>

func.func @two_working_types(%x: !x, %lse: tensor<1x1x4xf64>) {
  // expected-error @+1 {{needs one element type for all its wide operands}}
  %0:2 = ordered.attention %x, %x, %x outs(%x, %lse) {scale = 1.0}
      : (!x, !x, !x, !x, tensor<1x1x4xf64>) -> (!x, tensor<1x1x4xf64>)
  return
}

// -----

func.func @one_fp8_factor(%q: tensor<4x4xf8E4M3FN>, %x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs two FP8 factors, or none}}
  %0 = ordered.contract segment 256 ins(%q, %x : tensor<4x4xf8E4M3FN>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>)
  return
}

// -----

func.func @broken_chain(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs a segment of whole chains of 128 terms}}
  %0 = ordered.contract segment 192 chained ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>)
  return
}

// -----

func.func @scale_for_each_term(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs equal sizes of a factor's chains and of their scales, but has 1 and 4}}
  %0 = ordered.contract segment 256 chained ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>)
      scales(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>)
  return
}

// -----

func.func @one_matrix_for_all_groups(%x: tensor<4x4xf32>, %sizes: tensor<2xi64>) {
  // expected-error @+1 {{needs factors of ranks 2 and 3}}
  %0 = ordered.grouped_contract rows(%sizes : tensor<2xi64>) segment 256
      ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>)
  return
}

// -----

func.func @no_multiplier(%x: tensor<4x4xf32>, %q: tensor<4x16xf8E4M3FN>) {
  // expected-error @+1 {{needs a multiplier for each tensor scale}}
  %0 = ordered.quantize %x rows <e4m3, scale = current> outs(%q) : (tensor<4x4xf32>, tensor<4x16xf8E4M3FN>) -> tensor<4x16xf8E4M3FN>
  return
}
