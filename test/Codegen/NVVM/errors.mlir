// RUN: halfulp-opt %s --halfulp-to-nvvm --split-input-file --verify-diagnostics
// RUN: echo | not halfulp-opt --train-emit-gpu-kernels=chip=sm_70 2>&1 | FileCheck %s --check-prefix=CHIP
// RUN: echo | not halfulp-opt --train-embed-ptx 2>&1 | FileCheck %s --check-prefix=EMBED

// CHIP: error: 'sm_70' is no GPU; use sm_80, sm_89 or sm_90a
// EMBED: error: needs one gpu.module with an NVVM target; run --halfulp-to-nvvm first

func.func @elementary(%x: tensor<4xf64>) -> tensor<4xf64> {
  // expected-error @+1 {{a GPU has no 'math.cbrt' on f64; compute it from other functions, or compile for the CPU}}
  %y = math.cbrt %x : tensor<4xf64>
  return %y : tensor<4xf64>
}

// -----

func.func @odd_segment(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x8xf32>
  // expected-error @+1 {{'ordered.contract' op has segments of 5 terms; a GPU needs a multiple of 64}}
  %y = ordered.contract segment 5 ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>)
  return %y : tensor<8x8xf32>
}
