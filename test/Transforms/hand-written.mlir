// Each function gives a gradient twice: from backward ops that are written out with narrow types,
// and from train.gradient. bf16 holds 256 and 258, but not 257.

// DEFINE: %{run} = halfulp-run %s --executor=reference
// CHECK: result0: tensor<1x1x[[TYPE]]>
// CHECK-NEXT: {{^ *}}[[VALUE]]{{$}}
// CHECK-NEXT: result1: tensor<1x1x[[TYPE]]>
// CHECK-NEXT: {{^ *}}[[VALUE]]{{$}}

!rows = tensor<2x1xbf16>
!low = tensor<1x1xbf16>
!wide = tensor<1x1xf32>

// 256 + 1, which a rounding would make 256.
func.func private @weight_gradient(%w: !low) -> !low {
  %x = arith.constant dense<[[256.0], [1.0]]> : !rows
  %dy = arith.constant dense<1.0> : !rows
  %dx, %dw = train.linear_backward %dy, %x, %w : (!rows, !rows, !low) -> (!rows, !low)
  return %dw : !low
}

func.func private @layer(%w: !low) -> !rows {
  %x = arith.constant dense<[[256.0], [1.0]]> : !rows
  %y = train.linear %x, %w : (!rows, !low) -> !rows
  return %y : !rows
}

// A contribution comes unrounded out of a call, even if it is also a gradient by itself (N8).
// RUN: %{run} --function=shared_weight | FileCheck %s -DTYPE=bf16 -DVALUE=258
func.func @shared_weight() -> (!low, !low, !low) {
  %w = arith.constant dense<1.0> : !low
  %part = call @weight_gradient(%w) : (!low) -> !low
  %written = train.gradient_sum for %w from %part, %w : (!low, !low, !low) -> !low
  %y = call @layer(%w) : (!low) -> !rows
  %derived = train.gradient of(%y, %w : !rows, !low) for(%w : !low) -> !low
  return %written, %derived, %part : !low, !low, !low
}

// The gradient of %w is rounded before it goes on to %base, since %w is a value of its own.
// RUN: %{run} --function=residual | FileCheck %s -DTYPE=bf16 -DVALUE=256
func.func @residual() -> (!low, !low) {
  %base = arith.constant dense<1.0> : !low
  %other = arith.constant dense<2.0> : !low
  %w = train.add %base, %other : (!low, !low) -> !low
  %dw = call @weight_gradient(%w) : (!low) -> !low
  %written = train.gradient_sum for %base from %dw, %base : (!low, !low, !low) -> !low
  %y = call @layer(%w) : (!low) -> !rows
  %derived = train.gradient of(%y, %base : !rows, !low) for(%base : !low) -> !low
  return %written, %derived : !low, !low
}

// A cast that belongs to the op rounds nothing on the way back (N8).
// RUN: %{run} --function=master_weight | FileCheck %s -DTYPE=f32 -DVALUE=257
func.func @master_weight() -> (!low, !wide) {
  %master = arith.constant dense<1.0> : !wide
  %w = train.autocast_operand %master : !wide to !low
  %written = call @weight_gradient(%w) : (!low) -> !low
  %y = call @layer(%w) : (!low) -> !rows
  %derived = train.gradient of(%y : !rows) for(%master : !wide) -> !wide
  return %written, %derived : !low, !wide
}

// In a region, backward reads the rounded operands that forward did (N5): 256 · 256, not 257 · 257.
// RUN: %{run} --function=in_a_region | FileCheck %s -DTYPE=f32 -DVALUE=65536
func.func @in_a_region() -> (!low, !wide) {
  %x = arith.constant dense<257.0> : !wide
  %w = arith.constant dense<1.0> : !wide
  %y, %written = train.autocast to bf16 -> !wide, !low {
    %0 = train.linear %x, %w : (!wide, !wide) -> !wide
    %dx, %dw = train.linear_backward %x, %x, %w : (!wide, !wide, !wide) -> (!low, !low)
    train.yield %0, %dw : !wide, !low
  }
  %derived = train.gradient of(%y : !wide) seeds(%x : !wide) for(%w : !wide) -> !wide
  return %written, %derived : !low, !wide
}

// Each addition of a gradient sum is as wide as the accumulator: in f32, 2²⁴ + 1 loses the 1.
// RUN: %{run} --function=wide_sum | FileCheck %s -DTYPE=f32 -DVALUE=0
// RUN: %{run} --function=wide_sum --accumulator=f64 | FileCheck %s -DTYPE=f32 -DVALUE=1
func.func @wide_sum() -> (!wide, !wide) {
  %x = arith.constant dense<1.0> : !wide
  %large = arith.constant dense<16777216.0> : !wide
  %negative = train.neg %large : (!wide) -> !wide
  %part = train.slice_backward %large, %x along 0 [0, 1, 1] : (!wide, !wide) -> !wide
  %written = train.gradient_sum for %x from %part, %x, %negative : (!wide, !wide, !wide, !wide) -> !wide
  %derived = train.gradient of(%x, %x, %x : !wide, !wide, !wide)
      seeds(%large, %x, %negative : !wide, !wide, !wide) for(%x : !wide) -> !wide
  return %written, %derived : !wide, !wide
}
