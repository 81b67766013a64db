// RUN: halfulp-opt %s --train-expand-arithmetic --split-input-file --verify-diagnostics

func.func @libm(%x: f32) -> f32 {
  // expected-error @+1 {{'math.cbrt' op would call the platform's library}}
  %y = math.cbrt %x : f32
  return %y : f32
}

// -----

func.func @libm_after_widening(%x: bf16) -> bf16 {
  // expected-error @+1 {{'math.cbrt' op would call the platform's library}}
  %y = math.cbrt %x : bf16
  return %y : bf16
}

// -----

func.func @rounding_mode(%x: f32) -> bf16 {
  // expected-error @+1 {{must round to nearest, ties to even (N1)}}
  %y = arith.truncf %x toward_zero : f32 to bf16
  return %y : bf16
}

// -----

func.func @unknown_type(%x: f8E4M3FNUZ) -> f32 {
  // expected-error @+1 {{has no expansion for 'f8E4M3FNUZ'}}
  %y = arith.extf %x : f8E4M3FNUZ to f32
  return %y : f32
}

// -----

func.func @fp8_only_widens(%x: f32) -> f8E4M3FN {
  // expected-error @+1 {{has no expansion for 'f8E4M3FN'}}
  %y = arith.truncf %x : f32 to f8E4M3FN
  return %y : f8E4M3FN
}

// -----

func.func @tensor(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{works on tensors}}
  %y = math.exp %x : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @scaling(%x: f32) -> bf16 {
  // expected-error @+1 {{write the scaling and the cast as two ops}}
  %y = arith.scaling_truncf %x, %x : f32, f32 to bf16
  return %y : bf16
}
