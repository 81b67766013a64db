// A linear layer under autocast, and its gradients. The sizes are ragged, and
// the sums span several segments.

// RUN: %{same-bits}
// RUN: FileCheck %s --input-file=%t.expected --implicit-check-not=nan
// CHECK: result0: tensor<270x19xbf16>
// CHECK: result1: tensor<270x301xf32>
// CHECK: result2: tensor<19x301xf32>
// CHECK: result3: tensor<19xf32>

!x = tensor<270x301xf32>
!w = tensor<19x301xf32>
!b = tensor<19xf32>
!y = tensor<270x19xf32>

func.func @main() -> (!y, !x, !w, !b) {
  %count = train.iota : tensor<81270xi64>
  %noise = train.sin %count : (tensor<81270xi64>) -> tensor<81270xf32>
  %x = train.reshape %noise : tensor<81270xf32> to !x
  %rows = train.slice %x along 0 [5, 19, 3] : !x to !w
  %w = train.mul %rows, %rows : (!w, !w) -> !w
  %b = train.slice %noise along 0 [1, 19, 1] : tensor<81270xf32> to !b
  %y = train.autocast to bf16 -> !y {
    %0 = train.linear %x, %w, %b : (!x, !w, !b) -> !y
    %1 = train.gelu %0 : (!y) -> !y
    train.yield %1 : !y
  }
  %gradients:3 = train.gradient of(%y : !y) for(%x, %w, %b : !x, !w, !b) -> !x, !w, !b
  return %y, %gradients#0, %gradients#1, %gradients#2 : !y, !x, !w, !b
}
