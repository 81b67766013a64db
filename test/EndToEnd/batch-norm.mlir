// A batch norm with a ReLU, and their gradients. A channel's 9065 terms are two
// blocks, and its images of 49 end in the middle of a vector.

// RUN: %{same-bits}
// RUN: halfulp-run %s --vector-bits=0 | diff %t.expected -
// RUN: FileCheck %s --input-file=%t.expected --implicit-check-not=nan
// CHECK: result0: tensor<185x2x7x7xbf16>
// CHECK: result1: tensor<185x2x7x7xbf16>

!x = tensor<185x2x7x7xbf16>
!c = tensor<2xf32>

func.func @main() -> (!x, !x, !c, !c, !c, !c) {
  %count = train.iota : tensor<18130xi64>
  %noise = train.sin %count : (tensor<18130xi64>) -> tensor<18130xbf16>
  %x = train.reshape %noise : tensor<18130xbf16> to !x
  %w = arith.constant dense<[0.7, -1.3]> : !c
  %b = arith.constant dense<[0.1, 0.4]> : !c
  %momentum = arith.constant 0.1 : f64
  %norm:5 = train.batch_norm %x weight %w bias %b running %w, %b momentum %momentum
      : (!x, !c, !c, !c, !c, f64) -> (!x, !c, !c, !c, !c)
  %y = train.relu %norm#0 : (!x) -> !x
  %gradients:3 = train.gradient of(%y : !x) for(%x, %w, %b : !x, !c, !c) -> !x, !c, !c
  return %y, %gradients#0, %gradients#1, %gradients#2, %norm#3, %norm#4 : !x, !x, !c, !c, !c, !c
}
