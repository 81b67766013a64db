// RUN: %{assemble} | FileCheck %s

// A block holds a channel for both statistics. Its images of 196 elements allow
// vectors of four, and so do the rows of the kernel that normalizes.
// CHECK-LABEL: .entry rows_0(
// CHECK-NOT:   ld.global.nc.b16
// CHECK:       ld.global.nc.v{{4.b16|2.b32}}
// CHECK-NOT:   ld.global.nc.b16
// CHECK:       sqrt.rn.f32
// CHECK-LABEL: .entry elementwise_1(
// CHECK:       ld.global.nc.v{{4.b16|2.b32}}
// CHECK:       st.global.v{{4.b16|2.b32}}
// CHECK-NOT:   .entry {{rows|elementwise|fold}}
!x = tensor<32x256x14x14xbf16>
!c = tensor<256xf32>
func.func @forward(%x: !x, %w: !c, %b: !c) -> !x {
  %y:3 = train.batch_norm %x weight %w bias %b : (!x, !c, !c) -> (!x, !c, !c)
  return %y#0 : !x
}
