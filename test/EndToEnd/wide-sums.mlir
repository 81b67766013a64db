// Sums that bf16 would get wrong: 256 + 1 is 256 in it (N2, N3, N8).

// RUN: %{same-bits}
// RUN: FileCheck %s --input-file=%t.expected --match-full-lines

func.func @main() -> (tensor<bf16>, tensor<1x1xbf16>, tensor<1x1xf32>) {
  %one = arith.constant 1.0 : f32
  %ones = train.full %one : f32 to tensor<301x1xbf16>

  // 301 lies halfway between 300 and 302, and goes to the even one.
  // CHECK:      result0: tensor<bf16>
  // CHECK-NEXT:   300
  %sum = train.sum %ones over [0, 1] : (tensor<301x1xbf16>) -> tensor<bf16>

  // The bias joins before the one rounding.
  // CHECK-NEXT: result1: tensor<1x1xbf16>
  // CHECK-NEXT:   302
  %row = train.reshape %ones : tensor<301x1xbf16> to tensor<1x301xbf16>
  %bias = train.full %one : f32 to tensor<1xbf16>
  %biased = train.linear %row, %row, %bias
      : (tensor<1x301xbf16>, tensor<1x301xbf16>, tensor<1xbf16>) -> tensor<1x1xbf16>

  // An f32 weight gets its gradient straight from the accumulator.
  // CHECK-NEXT: result2: tensor<1x1xf32>
  // CHECK-NEXT:   301
  %weight = train.full %one : f32 to tensor<1x1xf32>
  %y = train.autocast to bf16 -> tensor<301x1xbf16> {
    %0 = train.linear %ones, %weight : (tensor<301x1xbf16>, tensor<1x1xf32>) -> tensor<301x1xbf16>
    train.yield %0 : tensor<301x1xbf16>
  }
  %gradient = train.gradient of(%y : tensor<301x1xbf16>) for(%weight : tensor<1x1xf32>) -> tensor<1x1xf32>
  return %sum, %biased, %gradient : tensor<bf16>, tensor<1x1xbf16>, tensor<1x1xf32>
}
