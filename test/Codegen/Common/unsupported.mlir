// RUN: halfulp-opt %s --split-input-file --train-prepare-linalg --verify-diagnostics

func.func @reduction(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  // expected-error@+1 {{reduces; run --train-fix-reduction-order first}}
  %y = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%a : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

func.func @unknown_op(%x: tensor<4xf32>, %indices: tensor<2x1xindex>) -> tensor<2xf32> {
  // expected-error@+1 {{'tensor.gather' op cannot be compiled here}}
  %y = tensor.gather %x[%indices] gather_dims([0]) : (tensor<4xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @not_lowered(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error@+1 {{'train.exp' op cannot be compiled here}}
  %y = train.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @element_on_the_host(%x: tensor<f32>) -> f32 {
  %y = tensor.extract %x[] : tensor<f32>
  // expected-error@+1 {{needs an element of a tensor as a scalar on the host}}
  return %y : f32
}

// -----

// expected-error@+1 {{uses the type 'tensor<4xcomplex<f32>>'}}
func.func @unknown_type(%x: tensor<4xcomplex<f32>>) {
  return
}

// -----

func.func @window(%x: tensor<5xf32>, %init: tensor<4x2xf32>) -> tensor<4x2xf32> {
  // expected-error@+1 {{an input's may only add constants and multiples of loops}}
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i floordiv 2 + j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<5xf32>) outs(%init : tensor<4x2xf32>) {
  ^bb0(%element: f32, %unused: f32):
    linalg.yield %element : f32
  } -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// -----

// expected-error@+1 {{has no body}}
func.func private @declared(f32) -> f32

// -----

// expected-error@+1 {{has the attribute halfulp.kernel}}
func.func @claims_to_be_a_kernel() attributes {halfulp.kernel} {
  return
}

// -----

func.func @claims_a_placement(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  // expected-error@+1 {{has the attribute halfulp.in_place}}
  %y = tensor.collapse_shape %x [[0, 1]] {halfulp.in_place} : tensor<2x3xf32> into tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

func.func @never_returns() -> f32 {
  // expected-error@+1 {{'llvm.unreachable' op cannot be compiled here}}
  llvm.unreachable
}

// -----

func.func @fp8_arithmetic(%x: f8E5M2) -> f8E5M2 {
  // expected-error@+1 {{'arith.addf' op computes in an 8-bit float}}
  %y = arith.addf %x, %x : f8E5M2
  return %y : f8E5M2
}

// -----

func.func @rounding_to_fp8(%x: f32) -> f8E4M3FN {
  // expected-error@+1 {{make them with train.quantize}}
  %y = arith.truncf %x : f32 to f8E4M3FN
  return %y : f8E4M3FN
}
