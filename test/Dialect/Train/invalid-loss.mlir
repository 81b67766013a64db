// RUN: halfulp-opt %s --split-input-file --verify-diagnostics

func.func @cross_entropy(%x: tensor<2x3xf32>, %t: tensor<3xi64>) {
  // expected-error @+1 {{needs equal numbers of lines and targets, but has 2 and 3}}
  %y:3 = train.cross_entropy sum %x, %t
      : (tensor<2x3xf32>, tensor<3xi64>) -> (tensor<f32>, tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @cross_entropy_backward(%x: tensor<2x3xf32>, %t: tensor<2xi64>, %s: tensor<2xf32>) {
  // expected-error @+1 {{needs equal sizes of the result and its gradient, but their ranks are 0 and 1}}
  %y = train.cross_entropy_backward mean %s, %x, %t, %s, %s
      : (tensor<2xf32>, tensor<2x3xf32>, tensor<2xi64>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @smoothing(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs a label smoothing from 0 to 1}}
  %y:3 = train.cross_entropy sum %x, %x {label_smoothing = 1.5} : (tensor<2x3xf32>, tensor<2x3xf32>) -> (tensor<f32>, tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @class_weights(%x: tensor<2x3xf32>, %t: tensor<2xi64>, %w: tensor<2xf32>) {
  // expected-error @+1 {{needs equal numbers of classes and weights, but has 3 and 2}}
  %y = train.nll_loss sum %x, %t weight %w : (tensor<2x3xf32>, tensor<2xi64>, tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @class_reduction(%x: tensor<2x3xf32>, %t: tensor<2xi64>) {
  // expected-error @+1 {{needs the reduction none, sum or mean}}
  %y = train.nll_loss batch_mean %x, %t : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<f32>
  return
}

// -----

func.func @no_classes(%x: tensor<f32>, %t: tensor<i64>) {
  // expected-error @+1 {{has no dimension 0 in a tensor of rank 0}}
  %y = train.nll_loss sum %x, %t : (tensor<f32>, tensor<i64>) -> tensor<f32>
  return
}

// -----

func.func @sizes(%x: tensor<2x3xf32>, %t: tensor<2xf32>) {
  // expected-error @+1 {{needs equal sizes where neither is a static 1, but has 3 and 2}}
  %y = train.l1_loss sum %x, %t : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @weighted_mean(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs a weight for a weighted_mean}}
  %y = train.mse_loss weighted_mean %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @batch_mean(%x: tensor<f32>) {
  // expected-error @+1 {{has no dimension 0 in a tensor of rank 0}}
  %y = train.kl_div batch_mean %x, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @threshold(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{whose value is positive}}
  %y = train.huber_loss sum %x, %x {delta = 0.0} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<f32>
  return
}
