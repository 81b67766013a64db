// The ops that write by index, bags and losses, in their custom forms.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %t | diff %t -
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -
// RUN: halfulp-opt %s --emit-bytecode | halfulp-opt | diff %t -

!M = tensor<?x4xf32>
!I = tensor<?xi64>
!V = tensor<?xf32>
!S = tensor<f32>

// CHECK-LABEL: @update
func.func @update(%x: !M, %i: !I, %values: tensor<4xf32>, %number: f64) {
  // CHECK: train.index_add %arg0[%arg1], %arg2 alpha %arg3 :
  %added = train.index_add %x[%i], %values alpha %number : (!M, !I, tensor<4xf32>, f64) -> !M
  // CHECK: train.index_put %arg0[%arg1, %arg1], %arg3 :
  %put = train.index_put %x[%i, %i], %number : (!M, !I, !I, f64) -> !M
  // CHECK: train.index_put_backward %arg0, %arg0[%arg1], %arg2 :
  %d:2 = train.index_put_backward %x, %x[%i], %values : (!M, !M, !I, tensor<4xf32>) -> (!M, tensor<4xf32>)
  return
}

// CHECK-LABEL: @bags
func.func @bags(%i: !I, %w: !M, %offsets: tensor<3xi32>, %scales: !V, %matrix: tensor<2x5xi64>) {
  // CHECK: train.embedding_bag sum %arg0, %arg1 offsets %arg2 scales %arg3 {include_last_offset, padding_index = 1 : i64} :
  %y = train.embedding_bag sum %i, %w offsets %offsets scales %scales {include_last_offset, padding_index = 1}
      : (!I, !M, tensor<3xi32>, !V) -> tensor<2x4xf32>
  // CHECK: train.embedding_bag_backward mean %arg4, %arg1, %{{.*}} {scale_by_frequency} :
  %dw = train.embedding_bag_backward mean %matrix, %w, %y {scale_by_frequency} : (tensor<2x5xi64>, !M, tensor<2x4xf32>) -> !M
  return
}

// CHECK-LABEL: @class_losses
func.func @class_losses(%x: !M, %t: !I, %w: tensor<4xf32>) {
  // CHECK: train.cross_entropy mean %arg0, %arg0 weight %arg2 {label_smoothing = 5.000000e-01 : f64} :
  %y:3 = train.cross_entropy mean %x, %x weight %w {label_smoothing = 0.5} : (!M, !M, tensor<4xf32>) -> (!S, !V, !V)
  // CHECK: train.cross_entropy_backward sum %result, %arg0, %arg0, %maximum, %total weight %arg2 :
  %d:3 = train.cross_entropy_backward sum %y#0, %x, %x, %y#1, %y#2 weight %w
      : (!S, !M, !M, !V, !V, tensor<4xf32>) -> (!M, !M, tensor<4xf32>)
  // CHECK: train.nll_loss none %arg0, %arg1 {ignore_index = 0 : i64} :
  %each = train.nll_loss none %x, %t {ignore_index = 0} : (!M, !I) -> !V
  // CHECK: train.nll_loss_backward none %{{.*}}, %arg0, %arg1 weight %arg2 :
  %dx = train.nll_loss_backward none %each, %x, %t weight %w : (!V, !M, !I, tensor<4xf32>) -> !M
  return
}

// CHECK-LABEL: @pointwise_losses
func.func @pointwise_losses(%x: !M, %t: !M, %w: tensor<4xf32>) {
  // CHECK: train.mse_loss weighted_mean %arg0, %arg1 weight %arg2 :
  %0 = train.mse_loss weighted_mean %x, %t weight %w : (!M, !M, tensor<4xf32>) -> !S
  // CHECK: train.l1_loss none %arg0, %arg1 :
  %1 = train.l1_loss none %x, %t : (!M, !M) -> !M
  // CHECK: train.smooth_l1_loss sum %arg0, %arg1 {beta = 2.000000e+00 : f64} :
  %2 = train.smooth_l1_loss sum %x, %t {beta = 2.0} : (!M, !M) -> !S
  // CHECK: train.huber_loss mean %arg0, %arg1 {delta = 2.000000e+00 : f64} :
  %3 = train.huber_loss mean %x, %t {delta = 2.0} : (!M, !M) -> !S
  // CHECK: train.binary_cross_entropy mean %arg0, %arg1 :
  %4 = train.binary_cross_entropy mean %x, %t : (!M, !M) -> !S
  // CHECK: train.binary_cross_entropy_with_logits mean %arg0, %arg1 positive_weight %arg2 :
  %5 = train.binary_cross_entropy_with_logits mean %x, %t positive_weight %w : (!M, !M, tensor<4xf32>) -> !S
  // CHECK: train.kl_div batch_mean %arg0, %arg1 {log_target} :
  %6 = train.kl_div batch_mean %x, %t {log_target} : (!M, !M) -> !S
  return
}
