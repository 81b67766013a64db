// RUN: halfulp-opt %s --split-input-file %{prepare} --train-fuse-kernels --train-share-kernels \
// RUN:   | FileCheck %s --implicit-check-not='func.func private'

// Layers share a kernel, and so do functions, which themselves stay.
// CHECK-LABEL:   @twice
// CHECK-COUNT-2: call @contract_0(
// CHECK-LABEL:   @once
// CHECK:         call @contract_0(
// CHECK:         func.func private @contract_0
!M = tensor<8x8xf32>
func.func @twice(%x: !M, %v: !M, %w: !M) -> (!M, !M) {
  %0 = train.matmul %x, %v : (!M, !M) -> !M
  %1 = train.matmul %x, %w : (!M, !M) -> !M
  return %0, %1 : !M, !M
}
func.func @once(%x: !M, %w: !M) -> !M {
  %0 = train.matmul %x, %w : (!M, !M) -> !M
  return %0 : !M
}

// -----

// Dropout's stream becomes an argument.
// CHECK-LABEL: @streams
// CHECK:       %[[FIRST:.*]] = arith.constant 77 : i32
// CHECK-NEXT:  call @elementwise_0(%[[FIRST]],
// CHECK:       %[[SECOND:.*]] = arith.constant 78 : i32
// CHECK-NEXT:  call @elementwise_0(%[[SECOND]],
// CHECK:       func.func private @elementwise_0(%arg0: i32,
!V = tensor<8xf32>
func.func @streams(%x: !V, %seed: tensor<i64>) -> (!V, !V) {
  %0 = train.dropout %x seed %seed {probability = 0.5, stream = 77 : i32} : (!V, tensor<i64>) -> !V
  %1 = train.dropout %x seed %seed {probability = 0.5, stream = 78 : i32} : (!V, tensor<i64>) -> !V
  return %0, %1 : !V, !V
}

// -----

// A floating constant can choose the code, as an exponent does, so it stays.
// CHECK-LABEL:   @powers
// CHECK-COUNT-2: func.func private
!V = tensor<8xf32>
func.func @powers(%x: !V) -> (!V, !V) {
  %two = arith.constant 2.0 : f64
  %three = arith.constant 3.0 : f64
  %0 = train.pow %x, %two : (!V, f64) -> !V
  %1 = train.pow %x, %three : (!V, f64) -> !V
  return %0, %1 : !V, !V
}

// -----

// So that each layer's stochastic rounding is not compiled anew, its stream
// becomes an argument too.
// CHECK-LABEL: @roundings
// CHECK:       %[[FIRST:.*]] = arith.constant 4 : i32
// CHECK-NEXT:  call @quantize_0(%[[FIRST]],
// CHECK:       %[[SECOND:.*]] = arith.constant 6 : i32
// CHECK-NEXT:  call @quantize_0(%[[SECOND]],
// CHECK:       func.func private @quantize_0(%arg0: i32 {halfulp.stream},
// CHECK-NOT:   stream =
!M = tensor<8x32xf32>
!data = tensor<8x32xf8E4M3FN>
!scales = tensor<8x1xf8E8M0FNU>
func.func @roundings(%x: !M, %seed: tensor<i64>) -> (!data, !data) {
  %0:2 = train.quantize %x rows <e4m3, scale = e8m0, block = 1x32, stochastic> seed %seed {stream = 4 : i32}
      : (!M, tensor<i64>) -> (!data, !scales)
  %1:2 = train.quantize %x rows <e4m3, scale = e8m0, block = 1x32, stochastic> seed %seed {stream = 6 : i32}
      : (!M, tensor<i64>) -> (!data, !scales)
  return %0#0, %1#0 : !data, !data
}
