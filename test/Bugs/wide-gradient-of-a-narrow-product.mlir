// An f32 gradient reaches a product that ran in bf16, where 257 is 256 (N5, N6).

// RUN: not halfulp-opt %s --train-verify-precision 2>&1 | FileCheck %s --check-prefix=BEFORE
// BEFORE: error: 'train.autocast' op has not been applied to its body (N5, N6)

// RUN: halfulp-opt %s --train-legalize-precision | FileCheck %s --check-prefix=AFTER
// AFTER: func.func @main() -> (tensor<1x1xf32>, tensor<1x1xf32>)
// AFTER: %[[SUM:.*]] = train.linear %[[X:.*]], %[[W:.*]] : (tensor<1x1xbf16>, tensor<1x1xbf16>) -> tensor<1x1xf32>
// AFTER-NEXT: %[[ROUNDED:.*]] = train.cast %[[SUM]] : tensor<1x1xf32> to tensor<1x1xbf16>
// AFTER-NEXT: %[[Y:.*]] = train.cast %[[ROUNDED]] : tensor<1x1xbf16> to tensor<1x1xf32>
// AFTER-NEXT: %[[DY:.*]] = train.gradient_sum for %[[ROUNDED]] {{.*}} -> tensor<1x1xbf16>
// AFTER-NEXT: train.linear_backward %[[DY]], %[[X]], %[[W]] {{.*}} -> (tensor<1x1xf32>, tensor<1x1xf32>)
// AFTER: return %[[Y]]

// RUN: %{check-values}
// VALUE: result0: tensor<1x1xf32>
// VALUE-NEXT: {{^ *}}256{{$}}
// VALUE-NEXT: result1: tensor<1x1xf32>
// VALUE-NEXT: {{^ *}}65536{{$}}

!t = tensor<1x1xf32>

func.func @main() -> (!t, !t) {
  %x = arith.constant dense<257.0> : !t
  %w = arith.constant dense<1.0> : !t
  %dy = arith.constant dense<257.0> : !t
  %y = train.autocast to bf16 recast_outputs -> !t {
    %product = train.linear %x, %w : (!t, !t) -> !t
    train.yield %product : !t
  }
  %dw = train.gradient of(%y : !t) seeds(%dy : !t) for(%w : !t) -> !t
  return %y, %dw : !t, !t
}
