// Batch norm on images whose rows fill no vector.

// DEFINE: %{fused} = halfulp-compile %s --emit=linalg | halfulp-opt --train-prepare-linalg --train-fuse-kernels
// RUN: %{fused} | FileCheck %s
// RUN: %{fused} --train-plan-buffers --train-emit-cpu-kernels="vector-bits=256 registers=16" \
// RUN:     | FileCheck %s --check-prefix=CPU --implicit-check-not=gather

!x = tensor<?x64x14x14xbf16>
!c = tensor<64xf32>

// One kernel gives both statistics, and nothing is stored transposed.
// CHECK-LABEL: func @forward(
// CHECK-NOT:   call
// CHECK:       call @rows_{{.*}} -> (tensor<64xf32>, tensor<64xf32>)
// CHECK-NOT:   call
// CHECK:       call @elementwise_{{.*}} -> tensor<?x64x14x14xbf16>
// CHECK-NEXT:  return
func.func @forward(%x: !x, %w: !c, %b: !c) -> (!x, !c, !c) {
  %norm:3 = train.batch_norm %x weight %w bias %b : (!x, !c, !c) -> (!x, !c, !c)
  %y = train.relu %norm#0 : (!x) -> !x
  return %y, %norm#1, %norm#2 : !x, !c, !c
}

// Neither sum reads the other, but they share a pass.
// CHECK-LABEL: func @backward(
// CHECK-NOT:   call
// CHECK:       call @rows_
// CHECK-NOT:   call
// CHECK:       call @elementwise_{{.*}} -> tensor<?x64x14x14xbf16>
// CHECK-NEXT:  return
func.func @backward(%dy: !x, %x: !x, %mean: !c, %rstd: !c, %w: !c) -> (!x, !c, !c) {
  %d:3 = train.batch_norm_backward %dy, %x, %mean, %rstd weight %w bias %w : (!x, !x, !c, !c, !c, !c) -> (!x, !c, !c)
  return %d#0, %d#1, %d#2 : !x, !c, !c
}

// An image is one row of 24 vectors and a part of one.
// CPU-LABEL: func.func private @elementwise_1_work
// CPU:       %[[END:.*]] = arith.constant 192 : i64
// CPU:       scf.for {{.*}} to %[[END]]

// A sum takes whole images as its runs too, and a whole tensor as one row.
// CPU-LABEL: func.func private @rows_4_work
// CPU:       arith.constant 196 : i64
// CPU-LABEL: func.func private @rows_5_work
// CPU-NOT:   arith.constant 3 : i64
// CPU:       return
func.func @sums(%dy: !x, %w: tensor<64x64x3x3xf32>) -> (!c, tensor<f32>) {
  %bias = train.sum %dy over [0, 2, 3] : (!x) -> !c
  %norm = train.vector_norm %w over [0, 1, 2, 3] : (tensor<64x64x3x3xf32>) -> tensor<f32>
  return %bias, %norm : !c, tensor<f32>
}
