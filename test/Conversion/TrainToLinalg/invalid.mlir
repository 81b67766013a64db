// RUN: halfulp-opt --train-convert-to-linalg --split-input-file --verify-diagnostics %s

func.func @narrow_arithmetic(%x: tensor<4xbf16>) -> tensor<bf16> {
  // expected-error @+1 {{'train.sum' op hides a rounding to 'bf16' (N4); run --train-legalize-precision}}
  %y = train.sum %x over [0] : (tensor<4xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}

// -----

func.func @gradient(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'train.gradient' op has no lowering to linalg; run --train-legalize-precision}}
  %dx = train.gradient of(%x : tensor<4xf32>) for(%x : tensor<4xf32>) -> tensor<4xf32>
  return %dx : tensor<4xf32>
}

// -----

func.func @sizes_that_types_hide(%a: tensor<4xf32>, %b: tensor<5xf32>) -> tensor<?xf32> {
  %hidden = train.exp %a : (tensor<4xf32>) -> tensor<?xf32>
  // expected-error @+1 {{needs equal sizes where neither is a static 1, but has 4 and 5}}
  %y = train.add %hidden, %b : (tensor<?xf32>, tensor<5xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
