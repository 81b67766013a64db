// A grouped, strided convolution under autocast, a max pool, and their
// gradients. The sizes are ragged, and the sums span several segments.

// RUN: %{same-bits}
// RUN: FileCheck %s --input-file=%t.expected --implicit-check-not=nan
// CHECK: result0: tensor<3x6x5x6xbf16>
// CHECK: result1: tensor<3x62x17x21xf32>
// CHECK: result2: tensor<6x31x3x3xf32>

!x = tensor<3x62x17x21xf32>
!w = tensor<6x31x3x3xf32>
!y = tensor<3x6x9x11xf32>
!z = tensor<3x6x5x6xf32>

func.func @main() -> (!z, !x, !w) {
  %count = train.iota : tensor<66402xi64>
  %noise = train.sin %count : (tensor<66402xi64>) -> tensor<66402xf32>
  %x = train.reshape %noise : tensor<66402xf32> to !x
  %some = train.slice %noise along 0 [5, 1674, 7] : tensor<66402xf32> to tensor<1674xf32>
  %w = train.reshape %some : tensor<1674xf32> to !w
  %z = train.autocast to bf16 -> !z {
    %y = train.conv %x, %w strides [2, 2] padding [1, 1] dilations [1, 1] groups 2 : (!x, !w) -> !y
    %pooled:2 = train.max_pool %y window [3, 3] strides [2, 2] padding [1, 1] dilations [1, 1]
        : (!y) -> (!z, tensor<3x6x5x6xi32>)
    train.yield %pooled#0 : !z
  }
  %dx, %dw = train.gradient of(%z : !z) seeds(%z : !z) for(%x, %w : !x, !w) -> !x, !w
  return %z, %dx, %dw : !z, !x, !w
}
