// RUN: halfulp-opt --train-fix-reduction-order --split-input-file --verify-diagnostics %s

func.func @narrow_product(%a: tensor<4x4xbf16>) -> tensor<4x4xbf16> {
  // expected-error @+1 {{'linalg.matmul' op accumulates in 'bf16' (N2)}}
  %y = linalg.matmul ins(%a, %a : tensor<4x4xbf16>, tensor<4x4xbf16>) outs(%a : tensor<4x4xbf16>) -> tensor<4x4xbf16>
  return %y : tensor<4x4xbf16>
}

// -----

func.func @wide_addition_to_a_narrow_sum(%x: tensor<8xf32>, %start: tensor<f16>) -> tensor<f16> {
  // expected-error @+1 {{is not a reduction that has a fixed order (N10)}}
  %y = linalg.reduce ins(%x : tensor<8xf32>) outs(%start : tensor<f16>) dimensions = [0]
    (%term: f32, %sum: f16) {
      %0 = arith.extf %sum : f16 to f32
      %1 = arith.addf %0, %term : f32
      %2 = arith.truncf %1 : f32 to f16
      linalg.yield %2 : f16
    }
  return %y : tensor<f16>
}

// -----

func.func @narrow_product(%x: tensor<8xbf16>, %start: tensor<bf16>) -> tensor<bf16> {
  // expected-error @+1 {{keeps a running product in 'bf16' (N2)}}
  %y = linalg.reduce { arith.mulf } ins(%x : tensor<8xbf16>) outs(%start : tensor<bf16>) dimensions = [0]
  return %y : tensor<bf16>
}

// -----

func.func @quotient(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{only add, subtract, multiply by, or take the maximum or the minimum of terms}}
  %y = linalg.reduce { arith.divf } ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// -----

func.func @term_reads_the_sum(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{is not a reduction that has a fixed order (N10)}}
  %y = linalg.reduce ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%term: f32, %sum: f32) {
      %0 = arith.mulf %term, %sum : f32
      %1 = arith.addf %sum, %0 : f32
      linalg.yield %1 : f32
    }
  return %y : tensor<f32>
}

// -----

func.func @buffers(%x: memref<8xf32>, %sum: memref<f32>) {
  // expected-error @+1 {{each result must be a tensor}}
  linalg.reduce { arith.addf } ins(%x : memref<8xf32>) outs(%sum : memref<f32>) dimensions = [0]
  return
}
