// With these statistics a layer norm's dx is dy less its mean, and the sum of dy is 1 or 2 by its order (N10).

// RUN: halfulp-compile %s --emit=linalg | FileCheck %s --check-prefix=AFTER
// AFTER-NOT: "reduction"
// AFTER-COUNT-2: ordered.reduce add
// AFTER-NOT: "reduction"

// RUN: %{check-values}
// RUN: halfulp-run %s --vector-bits=0 | FileCheck %s --check-prefix=VALUE
// RUN: halfulp-run %s --vector-bits=128 --fuse=false | FileCheck %s --check-prefix=VALUE
// VALUE: tensor<1x4xf32>
// VALUE-NEXT: {{^ *}}16777216 0.5 -16777216 0.5{{$}}

!t = tensor<1x4xf32>
!row = tensor<1xf32>

func.func @main() -> !t {
  %x = arith.constant dense<0.0> : !t
  %mean = arith.constant dense<0.0> : !row
  %rstd = arith.constant dense<1.0> : !row
  %dy = arith.constant dense<[[16777216.0, 1.0, -16777216.0, 1.0]]> : !t
  %dx = train.layer_norm_backward %dy, %x, %mean, %rstd from 1 : (!t, !t, !row, !row) -> !t
  return %dx : !t
}
