// The norms, the log domain and the statistics in their custom forms, which the
// generic form and bytecode both keep.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %t | diff %t -
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -
// RUN: halfulp-opt %s --emit-bytecode | halfulp-opt | diff %t -

!X = tensor<?x4x3xf32>
!C = tensor<4xf32>
!NC = tensor<?x4xf32>
!NG = tensor<?x2xf32>

// CHECK-LABEL: @norms
func.func @norms(%x: !X, %w: !C, %row: tensor<3xf32>) {
  // CHECK: train.rms_norm %arg0 weight %arg2 from 2 {epsilon = 1.250000e-01 : f64} :
  %rms:2 = train.rms_norm %x weight %row from 2 {epsilon = 0.125} : (!X, tensor<3xf32>) -> (!X, !NC)
  // CHECK: train.rms_norm_backward %arg0, %arg0, %{{.*}} weight %arg2 from 2 :
  %drms:2 = train.rms_norm_backward %x, %x, %rms#1 weight %row from 2
      : (!X, !X, !NC, tensor<3xf32>) -> (!X, tensor<3xf32>)
  // CHECK: train.group_norm %arg0 weight %arg1 bias %arg1 groups 2 :
  %group:3 = train.group_norm %x weight %w bias %w groups 2 : (!X, !C, !C) -> (!X, !NG, !NG)
  // CHECK: train.group_norm_backward %arg0, %arg0, %{{.*}}, %{{.*}} bias %arg1 groups 2 :
  %dgroup:2 = train.group_norm_backward %x, %x, %group#1, %group#2 bias %w groups 2
      : (!X, !X, !NG, !NG, !C) -> (!X, !C)
  return
}

// CHECK-LABEL: @running_norms
func.func @running_norms(%x: !X, %w: !C, %running: !C, %momentum: f64) {
  // CHECK: train.batch_norm %arg0 weight %arg1 running %arg2, %arg2 momentum %arg3 :
  %batch:5 = train.batch_norm %x weight %w running %running, %running momentum %momentum
      : (!X, !C, !C, !C, f64) -> (!X, !C, !C, !C, !C)
  // CHECK: train.batch_norm %arg0 running %arg2, %arg2 frozen :
  %frozen:3 = train.batch_norm %x running %running, %running frozen : (!X, !C, !C) -> (!X, !C, !C)
  // CHECK: train.batch_norm_backward %arg0, %arg0, %{{.*}}, %{{.*}} weight %arg1 frozen :
  %dfrozen:2 = train.batch_norm_backward %x, %x, %frozen#1, %frozen#2 weight %w frozen
      : (!X, !X, !C, !C, !C) -> (!X, !C)
  // CHECK: train.instance_norm %arg0 bias %arg1 :
  %instance:3 = train.instance_norm %x bias %w : (!X, !C) -> (!X, !NC, !NC)
  // CHECK: train.instance_norm_backward %arg0, %arg0, %{{.*}}, %{{.*}} :
  %dinstance = train.instance_norm_backward %x, %x, %instance#1, %instance#2 : (!X, !X, !NC, !NC) -> !X
  return
}

// CHECK-LABEL: @log_domain
func.func @log_domain(%x: !X) {
  // CHECK: train.log_softmax %arg0 along 2 :
  %p:3 = train.log_softmax %x along 2 : (!X) -> (!X, !NC, !NC)
  // CHECK: train.log_softmax_backward %arg0, %arg0, %{{.*}}, %{{.*}} along 2 :
  %dp = train.log_softmax_backward %x, %x, %p#1, %p#2 along 2 : (!X, !X, !NC, !NC) -> !X
  // CHECK: train.logsumexp %arg0 over [0, 2] :
  %l = train.logsumexp %x over [0, 2] : (!X) -> !C
  // CHECK: train.logsumexp_backward %{{.*}}, %arg0 over [0, 2] :
  %dl = train.logsumexp_backward %l, %x over [0, 2] : (!C, !X) -> !X
  return
}

// CHECK-LABEL: @statistics
func.func @statistics(%x: !X, %dy: !NC, %row: tensor<3xf32>) {
  // CHECK: train.var %arg0 over [2] {correction = 5.000000e-01 : f64} :
  %var = train.var %x over [2] {correction = 0.5} : (!X) -> !NC
  // CHECK: train.var_backward %arg1, %arg0 over [2] :
  %dvar = train.var_backward %dy, %x over [2] : (!NC, !X) -> !X
  // CHECK: train.std %arg0 over [0, 2] :
  %std = train.std %x over [0, 2] : (!X) -> !C
  // CHECK: train.std_backward %arg1, %arg0 over [2] :
  %dstd = train.std_backward %dy, %x over [2] : (!NC, !X) -> !X
  // CHECK: train.vector_norm %arg0 over [2] {order = 0x7FF0000000000000 : f64} :
  %norm = train.vector_norm %x over [2] {order = 0x7FF0000000000000 : f64} : (!X) -> !NC
  // CHECK: train.vector_norm_backward %arg1, %arg0 over [2] :
  %dnorm = train.vector_norm_backward %dy, %x over [2] : (!NC, !X) -> !X
  // CHECK: train.normalize %arg0 over [2] {epsilon = 2.500000e-01 : f64, order = 1.000000e+00 : f64} :
  %unit = train.normalize %x over [2] {order = 1.0, epsilon = 0.25} : (!X) -> !X
  // CHECK: train.normalize_backward %arg0, %arg0 over [2] :
  %dunit = train.normalize_backward %x, %x over [2] : (!X, !X) -> !X
  // CHECK: train.cosine_similarity %arg0, %arg2 along 2 :
  %cosine = train.cosine_similarity %x, %row along 2 : (!X, tensor<3xf32>) -> !NC
  // CHECK: train.cosine_similarity_backward %arg1, %arg0, %arg2 along 2 :
  %dcosine:2 = train.cosine_similarity_backward %dy, %x, %row along 2
      : (!NC, !X, tensor<3xf32>) -> (!X, tensor<3xf32>)
  return
}
