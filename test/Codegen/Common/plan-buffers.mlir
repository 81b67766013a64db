// RUN: halfulp-opt %s %{prepare} --train-fuse-kernels --train-plan-buffers | FileCheck %s

!M = tensor<?x8xf32>
!W = tensor<8x8xf32>

// A chain alternates between two slots, and ends in the caller's memory.
// CHECK-LABEL: @chain
// CHECK: {halfulp.slot = 0 : i64}
// CHECK: {halfulp.slot = 1 : i64}
// CHECK: {halfulp.slot = 0 : i64}
// CHECK: {halfulp.result = 0 : i64}
func.func @chain(%x: !M, %w: !W) -> !M {
  %0 = train.matmul %x, %w : (!M, !W) -> !M
  %1 = train.matmul %0, %w : (!M, !W) -> !M
  %2 = train.matmul %1, %w : (!M, !W) -> !M
  %3 = train.matmul %2, %w : (!M, !W) -> !M
  return %3 : !M
}

// A slot is held until its last reader has run.
// CHECK-LABEL: @residual
// CHECK: {halfulp.slot = 0 : i64}
// CHECK: {halfulp.slot = 1 : i64}
// CHECK: {halfulp.slot = 2 : i64}
// CHECK: {halfulp.result = 0 : i64}
func.func @residual(%x: !M, %w: !W) -> !M {
  %0 = train.matmul %x, %w : (!M, !W) -> !M
  %1 = train.matmul %0, %w : (!M, !W) -> !M
  %2 = train.matmul %1, %w : (!M, !W) -> !M
  %3 = train.matmul %2, %w, %0 : (!M, !W, !M) -> !M
  return %3 : !M
}

// A reshaped result is written in place.
// CHECK-LABEL: @reshaped
// CHECK:      {halfulp.result = 0 : i64} : tensor<8x8xf32>
// CHECK-NEXT: call
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: return
func.func @reshaped(%w: !W) -> tensor<64xf32> {
  %0 = train.exp %w : (!W) -> !W
  %1 = train.reshape %0 : !W to tensor<64xf32>
  return %1 : tensor<64xf32>
}
