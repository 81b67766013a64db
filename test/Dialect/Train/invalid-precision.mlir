// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @dropout(%x: tensor<4xf32>, %seed: tensor<i64>) {
  // expected-error @+1 {{needs a dropout probability from 0 to 1}}
  %y = train.dropout %x seed %seed {probability = 1.5, stream = 0 : i32}
      : (tensor<4xf32>, tensor<i64>) -> tensor<4xf32>
  return
}

// -----

func.func @cast(%x: tensor<4xf32>) {
  // expected-error @+1 {{gives a result of rank 1, but its type has rank 2}}
  %y = train.cast %x : tensor<4xf32> to tensor<2x2xbf16>
  return
}

// -----

func.func @autocast_operand(%x: tensor<4xf32>) {
  // expected-error @+1 {{result #0 must be ranked tensor of bf16, f16, f32 or f64}}
  %y = train.autocast_operand %x : tensor<4xf32> to tensor<4xi64>
  return
}

// -----

func.func @stop_gradient(%x: tensor<4xf32>) {
  // expected-error @+1 {{all of {input, result} have same type}}
  %y = "train.stop_gradient"(%x) : (tensor<4xf32>) -> tensor<4xbf16>
  return
}

// -----

func.func @autocast_dtype() {
  // expected-error @+1 {{attribute 'dtype' failed to satisfy constraint}}
  train.autocast to f32 {}
  return
}

// -----

func.func @autocast_yield(%x: tensor<4xf32>) {
  // expected-error @+1 {{yields ('tensor<4xf32>'), but its results are ('tensor<4xbf16>')}}
  %y = train.autocast to bf16 -> tensor<4xbf16> {
    train.yield %x : tensor<4xf32>
  }
  return
}

// -----

func.func @gradient(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a seed for each output, or none}}
  %y = train.gradient of(%x : tensor<4xf32>) seeds(%x, %x : tensor<4xf32>, tensor<4xf32>)
      for(%x : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @gradient_sum(%x: tensor<4xf32>, %c: tensor<1xf32>) {
  // expected-error @+1 {{needs equal sizes of the value and each contribution, but has 4 and 1}}
  %y = train.gradient_sum for %x from %c : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @backward_arguments(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a gradient argument for each of its 1 outputs}}
  train.backward @backward of(%x : tensor<4xf32>) {}
  return
}

// -----

func.func @backward_shape(%x: tensor<4xf32>) {
  // expected-error @+1 {{has a gradient of 'tensor<3xf32>' for an output of 'tensor<4xf32>'}}
  train.backward @backward of(%x : tensor<4xf32>) {
  ^bb0(%dx: tensor<3xf32>):
  }
  return
}

// -----

func.func @backward_place(%x: tensor<4xf32>) {
  // expected-error @+1 {{must stand just before its function's return}}
  train.backward @backward of(%x : tensor<4xf32>) {
  ^bb0(%dx: tensor<4xf32>):
  }
  %y = train.stop_gradient %x : tensor<4xf32>
  return
}

// -----

func.func @yield() {
  // expected-error @+1 {{expects parent op to be one of}}
  train.yield
}

// -----

// expected-error @+1 {{unknown target 'tpu'; the targets are cpu, sm_80, sm_89, sm_90a}}
module attributes {train.target = #train.target<tpu>} {}

// -----

// expected-error @+1 {{the accumulator must be f64, or be left out}}
module attributes {train.target = #train.target<cpu, accumulator = bf16>} {}

// -----

// expected-error @+1 {{cannot hold "train.target"}}
func.func private @target() attributes {train.target = #train.target<cpu>}

// -----

// expected-error @+1 {{argument 0 cannot hold "train.saved"}}
func.func private @saved(index {train.saved = 0})

// -----

func.func @cast_like_nothing(%x: tensor<f32>) {
  // expected-error @+1 {{needs a tensor to take the type from}}
  %y = "train.cast_like"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @integer_operand(%i: tensor<i64>, %x: tensor<f32>) {
  // expected-error @+1 {{needs a floating input with as_operand}}
  %y = train.cast_like %i, %x as_operand : (tensor<i64>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @custom_result(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a result of the type of each output}}
  %y = train.custom_gradient of(%x : tensor<2xf32>) for(%x : tensor<2xf32>) -> tensor<2xbf16> {
  ^bb0(%dy: tensor<2xbf16>):
    train.yield %x : tensor<2xf32>
  }
  return
}

// -----

func.func @custom_argument(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a gradient argument of the type of each result}}
  %y = train.custom_gradient of(%x : tensor<2xf32>) for(%x : tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%dy: tensor<2xbf16>):
    train.yield %x : tensor<2xf32>
  }
  return
}

// -----

func.func @custom_yield(%x: tensor<2xf32>) {
  // expected-error @+1 {{must yield a gradient of the shape of each input}}
  %y = train.custom_gradient of(%x : tensor<2xf32>) for(%x : tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%dy: tensor<2xf32>):
    train.yield %x, %x : tensor<2xf32>, tensor<2xf32>
  }
  return
}
