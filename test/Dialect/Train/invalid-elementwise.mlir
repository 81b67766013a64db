// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @neg(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.neg' op has a floating operand and an integer result}}
  %y = train.neg %x : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @abs(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.abs' op has a floating operand and an integer result}}
  %y = train.abs %x : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @relu(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.relu' op has a floating operand and an integer result}}
  %y = train.relu %x : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @exp(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.exp' op result #0 must be ranked tensor of bf16, f16, f32 or f64}}
  %y = train.exp %x : (tensor<4xf32>) -> tensor<4xi64>
  return
}

// -----

func.func @log(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.log' op needs equal computed and declared sizes, but has 4 and 5}}
  %y = train.log %x : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @sqrt(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.sqrt' op gives a result of rank 1, but its type has rank 2}}
  %y = train.sqrt %x : (tensor<4xf32>) -> tensor<4x1xf32>
  return
}

// -----

func.func @rsqrt(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.rsqrt' op result #0 must be ranked tensor of bf16, f16, f32 or f64}}
  %y = train.rsqrt %x : (tensor<4xf32>) -> tensor<4xi64>
  return
}

// -----

func.func @sin(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.sin' op needs equal computed and declared sizes, but has 4 and 5}}
  %y = train.sin %x : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @cos(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.cos' op gives a result of rank 1, but its type has rank 2}}
  %y = train.cos %x : (tensor<4xf32>) -> tensor<4x1xf32>
  return
}

// -----

func.func @tanh(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.tanh' op result #0 must be ranked tensor of bf16, f16, f32 or f64}}
  %y = train.tanh %x : (tensor<4xf32>) -> tensor<4xi64>
  return
}

// -----

func.func @erf(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.erf' op needs equal computed and declared sizes, but has 4 and 5}}
  %y = train.erf %x : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @sigmoid(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.sigmoid' op gives a result of rank 1, but its type has rank 2}}
  %y = train.sigmoid %x : (tensor<4xf32>) -> tensor<4x1xf32>
  return
}

// -----

func.func @silu(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.silu' op result #0 must be ranked tensor of bf16, f16, f32 or f64}}
  %y = train.silu %x : (tensor<4xf32>) -> tensor<4xi64>
  return
}

// -----

func.func @gelu(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.gelu' op needs equal computed and declared sizes, but has 4 and 5}}
  %y = train.gelu %x : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @add(%a: tensor<4xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{needs equal sizes where neither is a static 1, but has 4 and 3}}
  %y = train.add %a, %b : (tensor<4xf32>, tensor<2x3xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @sub(%a: tensor<4xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{needs equal sizes where neither is a static 1, but has 4 and 3}}
  %y = train.sub %a, %b : (tensor<4xf32>, tensor<2x3xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @mul(%a: tensor<4xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{needs equal sizes where neither is a static 1, but has 4 and 3}}
  %y = train.mul %a, %b : (tensor<4xf32>, tensor<2x3xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @div(%a: f64) {
  // expected-error @+1 {{needs a tensor operand; use arith for scalars}}
  %y = train.div %a, %a : (f64, f64) -> tensor<f32>
  return
}

// -----

func.func @pow(%a: f64) {
  // expected-error @+1 {{needs a tensor operand; use arith for scalars}}
  %y = train.pow %a, %a : (f64, f64) -> tensor<f32>
  return
}

// -----

func.func @maximum(%a: tensor<4xi64>, %b: f64) {
  // expected-error @+1 {{has a floating operand and an integer result; convert with train.cast}}
  %y = train.maximum %a, %b : (tensor<4xi64>, f64) -> tensor<4xi64>
  return
}

// -----

func.func @minimum(%a: tensor<4xi64>, %b: f64) {
  // expected-error @+1 {{has a floating operand and an integer result; convert with train.cast}}
  %y = train.minimum %a, %b : (tensor<4xi64>, f64) -> tensor<4xi64>
  return
}

// -----

func.func @not(%x: tensor<4xf32>) {
  // expected-error @+1 {{result #0 must be ranked tensor of signless integer}}
  %y = train.not %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @and(%a: tensor<4xf32>, %b: tensor<4xi1>) {
  // expected-error @+1 {{has a floating operand and an integer result}}
  %y = train.and %a, %b : (tensor<4xf32>, tensor<4xi1>) -> tensor<4xi1>
  return
}

// -----

func.func @or(%a: tensor<4xf32>, %b: tensor<4xi1>) {
  // expected-error @+1 {{has a floating operand and an integer result}}
  %y = train.or %a, %b : (tensor<4xf32>, tensor<4xi1>) -> tensor<4xi1>
  return
}

// -----

func.func @xor(%a: tensor<4xf32>, %b: tensor<4xi1>) {
  // expected-error @+1 {{has a floating operand and an integer result}}
  %y = train.xor %a, %b : (tensor<4xf32>, tensor<4xi1>) -> tensor<4xi1>
  return
}

// -----

func.func @compare(%a: tensor<4xf32>) {
  // expected-error @+1 {{result #0 must be ranked tensor of 1-bit signless integer}}
  %y = train.compare eq %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @select(%a: tensor<4xf32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor of 1-bit signless integer}}
  %y = train.select %a, %a, %a : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @floor_div(%x: tensor<4xf32>) {
  // expected-error @+1 {{'train.floor_div' op has a floating operand and an integer result}}
  %y = train.floor_div %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @shift_left(%x: tensor<4xi1>) {
  // expected-error @+1 {{'train.shift_left' op result #0 must be ranked tensor of 8-bit signless integer}}
  %y = train.shift_left %x, %x : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return
}

// -----

func.func @softplus(%x: tensor<4xf32>, %s: f64) {
  // expected-error @+1 {{'train.softplus' op operand #1 must be f32, f64, i1 or i64 scalar}}
  %y = train.softplus %x beta %x threshold %s : (tensor<4xf32>, tensor<4xf32>, f64) -> tensor<4xf32>
  return
}
