// An f32 table's gradient is typed after the bf16 one that flows into it, which cannot hold 257 (N7).

// RUN: not halfulp-opt %s --train-verify-precision 2>&1 | FileCheck %s --check-prefix=BEFORE
// BEFORE: error: 'train.embedding_backward' gives a gradient in 'bf16' for a value in 'f32' (N7)

// RUN: halfulp-opt %s --train-legalize-precision | FileCheck %s --check-prefix=AFTER
// AFTER: func.func @main() -> tensor<1x1xf32>
// AFTER: %[[DW:.*]] = train.embedding_backward {{.*}} -> tensor<1x1xf32>
// AFTER-NEXT: return %[[DW]]

// RUN: %{check-values}
// VALUE: tensor<1x1xf32>
// VALUE-NEXT: {{^ *}}257{{$}}

func.func @main() -> tensor<1x1xbf16> {
  %tokens = arith.constant dense<0> : tensor<257xi64>
  %table = arith.constant dense<0.0> : tensor<1x1xf32>
  %dy = arith.constant dense<1.0> : tensor<257x1xbf16>
  %dtable = train.embedding_backward %tokens, %table, %dy
      : (tensor<257xi64>, tensor<1x1xf32>, tensor<257x1xbf16>) -> tensor<1x1xbf16>
  return %dtable : tensor<1x1xbf16>
}
