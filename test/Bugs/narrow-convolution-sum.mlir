// A grouped convolution's weight gradient adds 400 ones, and a count in bf16 stops at 256 (N2, N3).

// RUN: not halfulp-opt %s --train-verify-precision 2>&1 | FileCheck %s --check-prefix=BEFORE
// BEFORE: error: 'train.conv_backward' accumulates in 'bf16' instead of 'f32' (N2)

// RUN: halfulp-opt %s --train-legalize-precision | FileCheck %s --check-prefix=AFTER
// AFTER: %{{.*}}, %[[DW:.*]], %{{.*}} = train.conv_backward {{.*}} tensor<2x2x1x1xf32>, tensor<2xf32>)
// AFTER-NEXT: %[[ROUNDED:.*]] = train.gradient_sum for %{{.*}} from %[[DW]] {{.*}} -> tensor<2x2x1x1xbf16>
// AFTER-NEXT: return %[[ROUNDED]]

// The target chooses the accumulator.
// RUN: halfulp-opt %s --train-set-target=accumulator=f64 --train-legalize-precision | FileCheck %s --check-prefix=F64
// F64: train.conv_backward {{.*}} tensor<2x2x1x1xf64>, tensor<2xf64>)

// The product is wide, and nothing rounds before the one rounding of the result.
// RUN: halfulp-compile %s --emit=linalg | FileCheck %s --check-prefix=LINALG
// LINALG-NOT: arith.truncf
// LINALG: ordered.contract {{.*}}xbf16>) outs({{.*}}xf32>)
// LINALG-COUNT-1: arith.truncf
// LINALG-NOT: arith.truncf

// RUN: %{check-values}
// VALUE: tensor<2x2x1x1xbf16>
// VALUE-COUNT-4: {{^ *}}400{{$}}

!x = tensor<1x4x20x20xbf16>
!w = tensor<2x2x1x1xbf16>
!y = tensor<1x2x20x20xbf16>

func.func @main() -> !w {
  %x = arith.constant dense<1.0> : !x
  %w = arith.constant dense<1.0> : !w
  %dy = arith.constant dense<1.0> : !y
  %dx, %dw, %db = train.conv_backward %dy, %x, %w strides [1, 1] padding [0, 0] dilations [1, 1] groups 2
      : (!y, !x, !w) -> (!x, !w, tensor<2xbf16>)
  return %dw : !w
}
