// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @full(%s: f64) {
  // expected-error @+1 {{needs a value for each of its 1 dynamic sizes, but has 0}}
  %y = train.full %s : f64 to tensor<?xf32>
  return
}

// -----

func.func @iota(%n: index) {
  // expected-error @+1 {{needs a value for each of its 0 dynamic sizes, but has 1}}
  %y = train.iota sizes(%n) : tensor<4xi64>
  return
}

// -----

func.func @reshape(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs equal numbers of elements, but has 4 and 6}}
  %y = train.reshape %x : tensor<4xf32> to tensor<2x3xf32>
  return
}

// -----

func.func @reshape_and_round(%x: tensor<4xf32>) {
  // expected-error @+1 {{all of {input, result} have same element type}}
  %y = train.reshape %x : tensor<4xf32> to tensor<4xbf16>
  return
}

// -----

func.func @broadcast(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs equal sizes to broadcast the input, but has 4 and 8}}
  %y = train.broadcast %x : tensor<4xf32> to tensor<4x8xf32>
  return
}

// -----

func.func @broadcast_to_fewer(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot broadcast the input from rank 1 to rank 0}}
  %y = train.broadcast %x : tensor<4xf32> to tensor<f32>
  return
}

// -----

func.func @transpose(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a permutation of its input's 1 dimensions}}
  %y = train.transpose %x [1] : tensor<4xf32> to tensor<4xf32>
  return
}

// -----

func.func @slice_past_the_end(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a range that ends within its input, but 5 exceeds 4}}
  %y = train.slice %x along 0 [0, 3, 2] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @slice_before_the_start(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs an offset that is not negative}}
  %y = train.slice %x along 0 [-1, 1, 1] : tensor<4xf32> to tensor<1xf32>
  return
}

// -----

func.func @slice_step(%x: tensor<4xf32>) {
  // expected-error @+1 {{with a positive constant step}}
  %y = train.slice %x along 0 [0, 1, 0] : tensor<4xf32> to tensor<1xf32>
  return
}

// -----

func.func @slice_dimension(%x: tensor<4xf32>) {
  // expected-error @+1 {{has no dimension 1 in a tensor of rank 1}}
  %y = train.slice %x along 1 [0, 1, 1] : tensor<4xf32> to tensor<1xf32>
  return
}

// -----

func.func @slice_backward(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient, but has 2 and 4}}
  %y = train.slice_backward %x, %x along 0 [0, 2, 1]
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad(%x: tensor<4xf32>, %s: f64) {
  // expected-error @+1 {{needs padding that is not negative}}
  %y = train.pad %x, %s along 0 [-1, 0] : (tensor<4xf32>, f64) -> tensor<3xf32>
  return
}

// -----

func.func @pad_one_end(%x: tensor<4xf32>, %s: f64) {
  // expected-error @+1 {{needs a padding [before, after]}}
  %y = train.pad %x, %s along 0 [1] : (tensor<4xf32>, f64) -> tensor<5xf32>
  return
}

// -----

func.func @concat(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{needs equal sizes off the joined dimension, but has 3 and 4}}
  %y = train.concat %a, %b along 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @concat_types(%x: tensor<4xf32>, %b: tensor<4xbf16>) {
  // expected-error @+1 {{requires the same element type}}
  %y = train.concat %x, %b along 0 : (tensor<4xf32>, tensor<4xbf16>) -> tensor<8xf32>
  return
}
