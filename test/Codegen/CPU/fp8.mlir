// FP8 tensors in plain linalg move as they are, and widen exactly.

// RUN: halfulp-run %s | FileCheck %s --match-full-lines

!m = tensor<2x2xf8E4M3FN>
!s = tensor<2xf8E8M0FNU>

func.func @main() -> (tensor<2x2xf32>, tensor<4xf8E8M0FNU>, tensor<2xf32>) {
  // CHECK-LABEL: result0: tensor<2x2xf32>
  // CHECK-NEXT: 7 898
  // CHECK-NEXT: 1347 200710
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 448.0]]> : !m
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %product = linalg.matmul ins(%a, %a : !m, !m) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>

  // CHECK-LABEL: result1: tensor<4xf8E8M0FNU>
  // CHECK-NEXT: 2 nan nan 2
  %nan = arith.constant dense<0xFF> : !s
  %two = arith.constant 2.0 : f8E8M0FNU
  %padded = tensor.pad %nan low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %two : f8E8M0FNU
  } : !s to tensor<4xf8E8M0FNU>

  // Upstream folds this to infinity.
  // CHECK-LABEL: result2: tensor<2xf32>
  // CHECK-NEXT: nan nan
  %wide = arith.extf %nan : !s to tensor<2xf32>
  return %product, %padded, %wide : tensor<2x2xf32>, tensor<4xf8E8M0FNU>, tensor<2xf32>
}
