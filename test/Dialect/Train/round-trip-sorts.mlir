// The ops that give positions, multiply many factors or draw integers, in their custom forms.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %t | diff %t -
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -
// RUN: halfulp-opt %s --emit-bytecode | halfulp-opt | diff %t -

!M = tensor<?x4xf32>
!P = tensor<?x4xi64>
!I = tensor<?xi64>

// CHECK-LABEL: @positions
func.func @positions(%x: !M, %row: tensor<7xbf16>) {
  // CHECK: train.argsort %arg0 along 0 :
  %up = train.argsort %x along 0 : (!M) -> !P
  // CHECK: train.argsort %arg0 along 1 descending :
  %down = train.argsort %x along 1 descending : (!M) -> !P
  // CHECK: train.search_sorted %arg0 in %arg1 right :
  %found = train.search_sorted %x in %row right : (!M, tensor<7xbf16>) -> !P
  // CHECK: train.cumargmax %arg0 along 1 :
  %greatest = train.cumargmax %x along 1 : (!M) -> !P
  // CHECK: train.cumargmin %arg0 along 0 :
  %least = train.cumargmin %x along 0 : (!M) -> !P
  return
}

// CHECK-LABEL: @combiners
func.func @combiners(%x: !M, %i: !I, %values: tensor<4xf32>) {
  // CHECK: train.prod %arg0 over [0] :
  %product = train.prod %x over [0] : (!M) -> tensor<4xf32>
  // CHECK: train.cumprod %arg0 along 1 :
  %products = train.cumprod %x along 1 : (!M) -> !M
  // CHECK: train.logcumsumexp %arg0 along 0 :
  %logarithms = train.logcumsumexp %x along 0 : (!M) -> !M
  // CHECK: train.logcumsumexp_backward %arg0, %arg0 along 0 :
  %dx = train.logcumsumexp_backward %x, %x along 0 : (!M, !M) -> !M
  // CHECK: train.index_mul %arg0[%arg1], %arg2 :
  %multiplied = train.index_mul %x[%i], %values : (!M, !I, tensor<4xf32>) -> !M
  // CHECK: train.index_max %arg0[%arg1], %arg2 :
  %raised = train.index_max %x[%i], %values : (!M, !I, tensor<4xf32>) -> !M
  // CHECK: train.index_min %arg0[%arg1], %arg2 :
  %lowered = train.index_min %x[%i], %values : (!M, !I, tensor<4xf32>) -> !M
  return
}

// CHECK-LABEL: @random
func.func @random(%bound: i64, %seed: tensor<i64>, %rows: index) {
  // CHECK: train.random below %arg0 seed %arg1 sizes(%arg2) {stream = 3 : i32} : tensor<?x4xi64>
  %y = train.random below %bound seed %seed sizes(%rows) {stream = 3 : i32} : !P
  return
}
