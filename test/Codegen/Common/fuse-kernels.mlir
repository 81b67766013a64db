// RUN: halfulp-opt %s --split-input-file %{prepare} --train-fuse-kernels | FileCheck %s --implicit-check-not='call @'

// Casts go into a contraction's packing; bias, rounding and activation into its
// epilogue, even across a reshape.
// CHECK-LABEL: @layer
// CHECK: call @contract_0({{.*}}) -> tensor<2x4x16xbf16>
func.func @layer(%x: tensor<8x32xf32>, %w: tensor<16x32xf32>, %b: tensor<16xf32>) -> tensor<2x4x16xbf16> {
  %y = train.autocast to bf16 -> tensor<8x16xbf16> {
    %0 = train.linear %x, %w, %b : (tensor<8x32xf32>, tensor<16x32xf32>, tensor<16xf32>) -> tensor<8x16xbf16>
    train.yield %0 : tensor<8x16xbf16>
  }
  %split = train.reshape %y : tensor<8x16xbf16> to tensor<2x4x16xbf16>
  %z = train.gelu %split : (tensor<2x4x16xbf16>) -> tensor<2x4x16xbf16>
  return %z : tensor<2x4x16xbf16>
}

// -----

// A norm is one kernel with the residual before it, and its statistics are
// outputs for each row.
// CHECK-LABEL: @norm
// CHECK: call @rows_0
// CHECK: func.func private @rows_0
// CHECK-SAME: tensor<?xf32> {halfulp.space = 1 : i64}
// CHECK-SAME: tensor<?x64xbf16> {halfulp.space = 0 : i64}
func.func @norm(%x: tensor<?x64xf32>, %r: tensor<?x64xf32>) -> (tensor<?x64xbf16>, tensor<?xf32>) {
  %sum = train.add %x, %r : (tensor<?x64xf32>, tensor<?x64xf32>) -> tensor<?x64xf32>
  %y, %mean, %rstd = train.layer_norm %sum from 1
      : (tensor<?x64xf32>) -> (tensor<?x64xbf16>, tensor<?xf32>, tensor<?xf32>)
  return %y, %rstd : tensor<?x64xbf16>, tensor<?xf32>
}

// -----

// A factor is packed more than once, so real work before it takes memory, in
// the narrow type.
// CHECK-LABEL: @costly_factor
// CHECK: call @elementwise_0({{.*}}) -> tensor<8x8xbf16>
// CHECK: call @contract_1
func.func @costly_factor(%x: tensor<8x8xbf16>) -> tensor<8x8xf32> {
  %e = train.exp %x : (tensor<8x8xbf16>) -> tensor<8x8xbf16>
  %y = train.matmul %e, %x : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

// The sum reads %e, and the division reads both, but a kernel of the two ends
// would have to wait for the sum across rows in its middle.
// CHECK-LABEL: @no_cycle
// CHECK: call @elementwise_0
// CHECK: call @reduce_1
// CHECK: call @elementwise_2
func.func @no_cycle(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %e = train.exp %x : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %sum = train.sum %e over [0] : (tensor<8x8xf32>) -> tensor<8xf32>
  %y = train.div %e, %sum : (tensor<8x8xf32>, tensor<8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// -----

// Neither the mask nor the dropout of attention ever has a tensor of scores.
// CHECK-LABEL: @attention
// CHECK: call @attention_0({{.*}}) -> tensor<1x2x9x4xbf16>
!Q = tensor<1x2x9x4xbf16>
func.func @attention(%q: !Q, %mask: tensor<9x9xi1>, %seed: tensor<i64>) -> !Q {
  %o, %lse = train.attention %q, %q, %q mask %mask seed %seed {scale = 0.5, dropout = 0.25}
      : (!Q, !Q, !Q, tensor<9x9xi1>, tensor<i64>) -> (!Q, tensor<1x2x9xf32>)
  return %o : !Q
}

// -----

// A result has memory of its own, even if it is an argument.
// CHECK-LABEL: @identity
// CHECK: %[[COPY:.*]] = call @elementwise_0(%arg0,
// CHECK: return %[[COPY]]
func.func @identity(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

// A loss's gradient is written while its row is at hand. The targets are
// counted before, and the losses summed after.
// CHECK-LABEL: @loss_and_gradient
// CHECK: call @rows_0({{.*}}) -> tensor<f32>
// CHECK: call @rows_1({{.*}}) -> ({{.*}}, tensor<8x99xbf16>)
// CHECK: call @rows_2({{.*}}) -> tensor<f32>
!X = tensor<8x99xbf16>
func.func @loss_and_gradient(%x: !X, %targets: tensor<8xi64>) -> (tensor<f32>, !X) {
  %wide = train.cast %x : !X to tensor<8x99xf32>
  %loss, %maximum, %total = train.cross_entropy mean %wide, %targets
      : (tensor<8x99xf32>, tensor<8xi64>) -> (tensor<f32>, tensor<8xf32>, tensor<8xf32>)
  %dx = train.gradient of(%loss : tensor<f32>) for(%x : !X) -> !X
  return %loss, %dx : tensor<f32>, !X
}
