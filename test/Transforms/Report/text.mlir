// RUN: halfulp-compile %s --emit=legal --report -o %t 2>&1 | FileCheck %s

// CHECK:      Precision report for cpu
// CHECK-NEXT:   sums:       3 in f32
// CHECK-NEXT:   roundings:  7 to bf16
// CHECK-NEXT:   saved:      2.0 KiB x ? + 8 B in 2 values, and 1 of the forward call's own

!x = tensor<?x8xf32>
!w = tensor<1024x8xf32>
!h = tensor<?x1024xf32>

func.func @forward(%x: !x, %w: !w) -> tensor<f32> {
  %y = train.autocast to bf16 -> tensor<f32> {
    // CHECK:      text.mlir:[[@LINE+9]]
    // CHECK-NEXT:   rounds f32 to bf16: autocast converts an operand of linear, whose class is low (2 times)
    // CHECK-NEXT:   linear: bf16 operands, f32 accumulator, bf16 result
    // CHECK-NEXT:   rounds f32 to bf16: the result of linear
    // CHECK-NEXT:   rounds f32 to bf16: a gradient takes the type of its value
    // CHECK-NEXT:   again in backward, rounds f32 to bf16: autocast converts an operand of linear
    // CHECK-NEXT:   linear_backward: bf16 operands, f32 accumulator, f32 result
    // CHECK-NEXT:   saves tensor<?x8xf32> (32 B x ?): an argument, which exists anyway
    // CHECK-NEXT:   saves tensor<?x1024xbf16> (2.0 KiB x ?): a rounded copy of linear, which is costly to recompute
    %0 = train.linear %x, %w : (!x, !w) -> !h
    %1 = train.sin %0 : (!h) -> !h
    // CHECK:      text.mlir:[[@LINE+2]]
    // CHECK-NEXT:   sum: bf16 operands, f32 accumulator, bf16 result
    %2 = train.sum %1 over [0, 1] : (!h) -> tensor<f32>
    train.yield %2 : tensor<f32>
  }
  train.backward @backward of(%y : tensor<f32>) {
  ^bb0(%dy: tensor<f32>):
    %dw = train.gradient of(%y : tensor<f32>) seeds(%dy : tensor<f32>) for(%w : !w) -> !w
    train.yield %dw : !w
  }
  return %y : tensor<f32>
}
