// One run reports every violation, and legalization mends them all for good.

// RUN: halfulp-opt %s --train-verify-precision --verify-diagnostics
// RUN: halfulp-opt %s --train-legalize-precision --train-verify-precision -o %t
// RUN: halfulp-opt %t --train-legalize-precision | diff %t -

!wide = tensor<4x4xf32>
!low = tensor<4x4xbf16>

func.func @types(%x: !low, %w: !wide, %i: tensor<4xi64>) -> (tensor<bf16>, !low, !low) {
  // expected-error @+1 {{'train.sum' accumulates in 'bf16' instead of 'f32' (N2); run --train-upcast-accumulators}}
  %sum = train.sum %x over [0, 1] : (!low) -> tensor<bf16>
  // expected-error @+1 {{'train.tanh' hides a rounding from 'f32' to 'bf16' (N3, N4); run --train-insert-downcasts}}
  %tanh = train.tanh %x : (!low) -> !low
  // expected-error @+2 {{gives a gradient in 'bf16' for a value in 'f32' (N7); run --train-fix-output-types}}
  // expected-error @+1 {{(N2)}}
  %dw = train.embedding_backward %i, %w, %x : (tensor<4xi64>, !wide, !low) -> !low
  return %sum, %tanh, %dw : tensor<bf16>, !low, !low
}

func.func @each_result(%x: !low, %w: !wide) -> (!wide, !low) {
  // expected-error @+3 {{gives a gradient in 'f32' for a value in 'bf16', as result 0 (N7)}}
  // expected-error @+2 {{gives a gradient in 'bf16' for a value in 'f32', as result 1 (N7)}}
  // expected-error @+1 {{(N2)}}
  %dx, %dw = train.linear_backward %x, %x, %w : (!low, !low, !wide) -> (!wide, !low)
  return %dx, %dw : !wide, !low
}

func.func @contribution(%x: !low) -> !low {
  // expected-error @+2 {{rounds a contribution to 'bf16' before it is added up (N8); run --train-upcast-accumulators}}
  // expected-error @+1 {{(N2)}}
  %part = train.softmax_backward %x, %x, %x along 1 : (!low, !low, !low) -> !low
  %dx = train.gradient_sum for %x from %part, %x : (!low, !low, !low) -> !low
  return %dx : !low
}

func.func @flags(%x: f32) -> f32 {
  // expected-error @+1 {{'arith.mulf' has fast-math flags, which let its roundings change (N4); run --train-insert-downcasts}}
  %0 = arith.mulf %x, %x fastmath<contract> : f32
  // expected-error @+1 {{'math.exp' has fast-math flags}}
  %1 = math.exp %0 fastmath<fast> : f32
  %2 = arith.addf %1, %x fastmath<none> : f32
  return %2 : f32
}

func.func @plain_linalg(%x: !low) -> !low {
  // expected-error-re @+1 {{'linalg.matmul' {{.*}}(N2)}}
  %y = linalg.matmul ins(%x, %x : !low, !low) outs(%x : !low) -> !low
  return %y : !low
}

func.func @leftovers(%x: !wide) -> !low {
  // expected-error @+1 {{(N5, N6); run --train-lower-autocast}}
  train.autocast to bf16 recast_outputs {}
  // expected-error @+1 {{'train.cast_like' op has not been given its type (N5); run --train-lower-autocast}}
  %like = train.cast_like %x, %x : (!wide, !wide) -> !low
  // expected-error @+1 {{(N5); run --train-lower-autocast}}
  train.autocast to bf16 {}
  // expected-error @+1 {{(N4); run --train-insert-downcasts}}
  %stopped = train.stop_gradient %x : !wide
  // expected-error @+1 {{(N4); run --train-insert-downcasts}}
  %y = train.autocast_operand %x : !wide to !low
  // expected-error @+1 {{(N9); run --train-select-saved-operands}}
  train.backward @backward of(%y : !low) {
  ^bb0(%dy: !low):
    // expected-error @+1 {{(N8); run --train-differentiate}}
    %dx = train.gradient of(%y : !low) seeds(%dy : !low) for(%x : !wide) -> !wide
    train.yield %dx : !wide
  }
  return %y : !low
}

module attributes {train.target = #train.target<cpu, accumulator = f64>} {
  func.func @wider_target(%x: !wide) -> !wide {
    // expected-error @+1 {{'train.softmax' accumulates in 'f32' instead of 'f64' (N2)}}
    %y = train.softmax %x along 0 : (!wide) -> !wide
    %part = train.slice_backward %y, %x along 0 [0, 4, 1] : (!wide, !wide) -> !wide
    // expected-error @+1 {{'train.gradient_sum' accumulates in 'f32' instead of 'f64' (N2, N8)}}
    %dx = train.gradient_sum for %x from %part, %y : (!wide, !wide, !wide) -> !wide
    return %dx : !wide
  }
}
