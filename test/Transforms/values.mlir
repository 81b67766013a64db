// N5 to N8 on numbers whose right results are known exactly. bf16 holds 256 and
// 258, but not 257.

// DEFINE: %{run} = halfulp-run %s --executor=reference

!x = tensor<2x1xf32>
!w = tensor<1x1xf32>

// RUN: %{run} --function=operands_round | FileCheck %s --check-prefix=OPERANDS
// OPERANDS: tensor<2x1xbf16>
// OPERANDS-NEXT: {{^ *}}768{{$}}
// OPERANDS-NEXT: {{^ *}}3{{$}}
func.func @operands_round() -> !x {
  %x = arith.constant dense<[[257.0], [1.0]]> : !x
  %w = arith.constant dense<3.0> : !w
  %y = train.autocast to bf16 -> !x {
    %0 = train.linear %x, %w : (!x, !w) -> !x
    train.yield %0 : !x
  }
  return %y : !x
}

// The output holds the rounded 257, and so does its gradient.
// RUN: %{run} --function=recast | FileCheck %s --check-prefix=RECAST
// RECAST: result0: tensor<1x1xf32>
// RECAST-NEXT: {{^ *}}256{{$}}
// RECAST-NEXT: result1: tensor<1x1xf32>
// RECAST-NEXT: {{^ *}}256{{$}}
func.func @recast() -> (!w, !w) {
  %one = arith.constant dense<1.0> : !w
  %bias = arith.constant dense<256.0> : !w
  %dy = arith.constant dense<257.0> : !w
  %y = train.autocast to bf16 recast_outputs -> !w {
    %0 = train.linear %one, %one, %bias : (!w, !w, !w) -> !w
    train.yield %0 : !w
  }
  %dbias = train.gradient of(%y : !w) seeds(%dy : !w) for(%bias : !w) -> !w
  return %y, %dbias : !w, !w
}

// A weight's gradient comes straight from the accumulator, however often the
// weight is used, unless the user casts it.
// RUN: %{run} --function=master_weight | FileCheck %s --check-prefix=MASTER
// MASTER: result0: tensor<1x1xf32>
// MASTER-NEXT: {{^ *}}514{{$}}
// MASTER-NEXT: result1: tensor<1x1xf32>
// MASTER-NEXT: {{^ *}}256{{$}}
func.func @master_weight() -> (!w, !w) {
  %x = arith.constant dense<[[256.0], [1.0]]> : !x
  %w = arith.constant dense<1.0> : !w
  %y:3 = train.autocast to bf16 -> !x, !x, !x {
    %0 = train.linear %x, %w : (!x, !w) -> !x
    %1 = train.matmul %x, %w : (!x, !w) -> !x
    %cast = train.cast %w : !w to tensor<1x1xbf16>
    %2 = train.linear %x, %cast : (!x, tensor<1x1xbf16>) -> !x
    train.yield %0, %1, %2 : !x, !x, !x
  }
  %twice = train.gradient of(%y#0, %y#1 : !x, !x) for(%w : !w) -> !w
  %through_cast = train.gradient of(%y#2 : !x) for(%w : !w) -> !w
  return %twice, %through_cast : !w, !w
}

// Added in bf16, 256 + 1 + 1 would stay 256.
// RUN: %{run} --function=one_rounding | FileCheck %s --check-prefix=ONCE
// ONCE: tensor<1xbf16>
// ONCE-NEXT: {{^ *}}258{{$}}
!low = tensor<1xbf16>
func.func @one_rounding() -> !low {
  %x = arith.constant dense<1.0> : !low
  %large = arith.constant dense<256.0> : !low
  %small = arith.constant dense<1.0> : !low
  %dx = train.gradient of(%x, %x, %x : !low, !low, !low)
      seeds(%large, %small, %small : !low, !low, !low) for(%x : !low) -> !low
  return %dx : !low
}

// RUN: %{run} --function=wrong_type | FileCheck %s --check-prefix=MENDED
// MENDED: tensor<1x1xf32>
// MENDED-NEXT: {{^ *}}257{{$}}
func.func @wrong_type() -> tensor<1x1xbf16> {
  %indices = arith.constant dense<0> : tensor<257xi64>
  %w = arith.constant dense<0.0> : !w
  %dy = arith.constant dense<1.0> : tensor<257x1xbf16>
  %dw = train.embedding_backward %indices, %w, %dy
      : (tensor<257xi64>, !w, tensor<257x1xbf16>) -> tensor<1x1xbf16>
  return %dw : tensor<1x1xbf16>
}

// Where differences cannot test a rule: at kinks, ties and poles.
// RUN: %{run} --function=kinks | FileCheck %s --check-prefix=KINKS
// KINKS: result0
// KINKS-NEXT: {{^ *}}0 1 1{{$}}
// KINKS: result1
// KINKS-NEXT: {{^ *}}0 1 1{{$}}
// KINKS: result2
// KINKS-NEXT: {{^ *}}0.5 1 1{{$}}
// KINKS: result3
// KINKS-NEXT: {{^ *}}0 0.5 0.5{{$}}
// KINKS: result4
// KINKS-NEXT: {{^ *}}0 0 0{{$}}
// KINKS: result5
// KINKS-NEXT: {{^ *}}0 0 0{{$}}
!v = tensor<3xf32>
func.func @kinks() -> (!v, !v, !v, !v, !v, !v) {
  %x = arith.constant dense<[0.0, 2.0, 2.0]> : !v
  %zeros = arith.constant dense<0.0> : !v
  %abs = train.abs %x : (!v) -> !v
  %relu = train.relu %x : (!v) -> !v
  %maximum = train.maximum %x, %zeros : (!v, !v) -> !v
  %max = train.max %x over [0] : (!v) -> tensor<f32>
  %to_zero = train.pow %x, %zeros : (!v, !v) -> !v
  %of_zero = train.pow %zeros, %x : (!v, !v) -> !v
  %0 = train.gradient of(%abs : !v) for(%x : !v) -> !v
  %1 = train.gradient of(%relu : !v) for(%x : !v) -> !v
  %2 = train.gradient of(%maximum : !v) for(%x : !v) -> !v
  %3 = train.gradient of(%max : tensor<f32>) for(%x : !v) -> !v
  %4 = train.gradient of(%to_zero : !v) for(%x : !v) -> !v
  %5 = train.gradient of(%of_zero : !v) for(%x : !v) -> !v
  return %0, %1, %2, %3, %4, %5 : !v, !v, !v, !v, !v, !v
}

// RUN: %{run} --function=rounded_maximum | FileCheck %s --check-prefix=ROUNDED
// ROUNDED: result0
// ROUNDED-NEXT: {{^ *}}0 1 0{{$}}
func.func @rounded_maximum() -> !v {
  %x = arith.constant dense<[256.0, 257.0, 1.0]> : !v
  %max = train.max %x over [0] : (!v) -> tensor<bf16>
  %dx = train.gradient of(%max : tensor<bf16>) for(%x : !v) -> !v
  return %dx : !v
}
