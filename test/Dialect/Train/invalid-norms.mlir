// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @no_channels(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a batch and channels, but its input has rank 1}}
  %y:3 = train.batch_norm %x
      : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @weight_for_each_channel(%x: tensor<2x4x3xf32>, %w: tensor<3xf32>) {
  // expected-error @+1 {{needs equal channels and parameter sizes, but has 4 and 3}}
  %y:3 = train.batch_norm %x weight %w
      : (tensor<2x4x3xf32>, tensor<3xf32>) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @uneven_groups(%x: tensor<2x4x3xf32>) {
  // expected-error @+1 {{cannot split 4 channels into 3 equal groups}}
  %y:3 = train.group_norm %x groups 3
      : (tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>)
  return
}

// -----

func.func @no_groups(%x: tensor<2x4x3xf32>) {
  // expected-error @+1 {{attribute 'groups' failed to satisfy constraint}}
  %y:3 = train.group_norm %x groups 0
      : (tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x0xf32>, tensor<2x0xf32>)
  return
}

// -----

func.func @frozen_without_statistics(%x: tensor<2x4x3xf32>) {
  // expected-error @+1 {{needs running statistics to be frozen or to have a momentum}}
  %y:3 = train.batch_norm %x frozen
      : (tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @unused_statistics(%x: tensor<2x4x3xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{needs its running statistics either to be frozen or to have a momentum}}
  %y:3 = train.batch_norm %x running %r, %r
      : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @one_running_statistic(%x: tensor<2x4x3xf32>, %r: tensor<4xf32>) {
  // expected-error @+1 {{needs both running statistics, or neither}}
  %y:3 = "train.batch_norm"(%x, %r) <{frozen, operandSegmentSizes = array<i32: 1, 0, 0, 1, 0, 0>}>
      : (tensor<2x4x3xf32>, tensor<4xf32>) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @no_next_values(%x: tensor<2x4x3xf32>, %r: tensor<4xf32>, %m: f64) {
  // expected-error @+1 {{needs 5 results, but has 3}}
  %y:3 = train.batch_norm %x running %r, %r momentum %m
      : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>, f64) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @running_sizes(%x: tensor<2x4x3xf32>, %r: tensor<4xf32>, %s: tensor<2xf32>) {
  // expected-error @+1 {{needs equal channels and sizes of the running statistics, but has 4 and 2}}
  %y:3 = train.instance_norm %x running %r, %s frozen
      : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<2xf32>) -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @statistics_of_channels(%x: tensor<2x4x3xf32>, %s: tensor<4xf32>) {
  // expected-error @+1 {{needs equal sizes of the rows and their statistics, but their ranks are 2 and 1}}
  %dx = train.instance_norm_backward %x, %x, %s, %s
      : (tensor<2x4x3xf32>, tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4x3xf32>
  return
}

// -----

func.func @rms_norm_axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{has no dimension 1 in a tensor of rank 1}}
  %y:2 = train.rms_norm %x from 1 {epsilon = 0.0}
      : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @log_softmax(%x: tensor<4xf32>) {
  // expected-error @+1 {{has no dimension -1 in a tensor of rank 1}}
  %y:3 = train.log_softmax %x along -1
      : (tensor<4xf32>) -> (tensor<4xf32>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @logsumexp_backward(%x: tensor<2x4x3xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient}}
  %dx = train.logsumexp_backward %x, %x over [0, 2]
      : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
  return
}

// -----

func.func @var(%x: tensor<2x4x3xf32>) {
  // expected-error @+1 {{needs its dimensions in ascending order}}
  %y = train.var %x over [2, 0]
      : (tensor<2x4x3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @greatest_of_nothing(%x: tensor<0xf32>) {
  // expected-error @+1 {{needs at least one term}}
  %y = train.vector_norm %x over [0] {order = 0x7FF0000000000000 : f64}
      : (tensor<0xf32>) -> tensor<f32>
  return
}

// -----

func.func @order(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs an order that is a number}}
  %y = train.normalize %x over [0] {order = 0x7FF8000000000000 : f64}
      : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @cosine_similarity(%x: tensor<2x4x3xf32>, %y: tensor<4xf32>) {
  // expected-error @+1 {{needs equal sizes where neither is a static 1, but has 3 and 4}}
  %c = train.cosine_similarity %x, %y along 2
      : (tensor<2x4x3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}
