// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

// Each operand and result can be counted, but the terms between them cannot.

!Q = tensor<1x1x1048576x0xbf16>
!K = tensor<1x1x17592186044416x0xbf16>
func.func @scores(%q: !Q, %k: !K) {
  // expected-error @+1 {{has a size that overflows 64 bits}}
  %y, %lse = train.attention %q, %k, %k {scale = 1.0} : (!Q, !K, !K) -> (!Q, tensor<1x1x1048576xf32>)
  return
}

// -----

func.func @losses(%x: tensor<4294967296x1xf32>, %t: tensor<4294967296xf32>) {
  // expected-error @+1 {{has a size that overflows 64 bits}}
  %y = train.mse_loss mean %x, %t : (tensor<4294967296x1xf32>, tensor<4294967296xf32>) -> tensor<f32>
  return
}

// -----

func.func @cosines(%a: tensor<4294967296x1xf32>, %b: tensor<4294967296xf32>) {
  // expected-error @+1 {{has a size that overflows 64 bits}}
  %y = train.cosine_similarity %a, %b along 1
      : (tensor<4294967296x1xf32>, tensor<4294967296xf32>) -> tensor<4294967296xf32>
  return
}

// -----

func.func @picks(%x: tensor<1x1xf32>, %i: tensor<4294967296x1xi32>, %j: tensor<4294967296xi32>, %value: f32) {
  // expected-error @+1 {{has a size that overflows 64 bits}}
  %y = train.index_add %x[%i, %j], %value
      : (tensor<1x1xf32>, tensor<4294967296x1xi32>, tensor<4294967296xi32>, f32) -> tensor<1x1xf32>
  return
}

// -----

func.func @least_padding_index(%i: tensor<2xi64>, %w: tensor<3x4xf32>) {
  // expected-error @+1 {{needs a padding index within the table, but has -9223372036854775808}}
  %y = train.embedding %i, %w {padding_index = -9223372036854775808}
      : (tensor<2xi64>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @greatest_base(%x: tensor<4xf32>) {
  %fits = train.check_finite %x {base = 2147483645 : i32} : (tensor<4xf32>) -> tensor<i32>
  // expected-error @+1 {{needs a base that leaves room for each grade in i32}}
  %wraps = train.check_finite %x {base = 2147483646 : i32} : (tensor<4xf32>) -> tensor<i32>
  return
}

// -----

// expected-error @+1 {{result 0 cannot hold "train.junk"}}
func.func private @attribute_of_a_result() -> (f32 {train.junk})
