// RUN: %{assemble} | FileCheck %s

// The main loop is a plain product's, with two quotients for the terms' offset.
// The epilogue adds the bias and writes eight pixels of a channel at once.
// CHECK-LABEL: .entry contract_{{.*}}(
// CHECK: .maxntid 128
// CHECK: "nounroll"
// CHECK-NOT: {{div\.|rem\.}}
// CHECK-COUNT-2: mul.hi.u32
// CHECK-NOT: {{div\.|rem\.|mul\.hi}}
// CHECK-COUNT-64: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// CHECK-NOT: {{div\.|rem\.|mul\.hi|mma\.sync}}
// CHECK: cp.async.wait_group 0;
// CHECK: cvt.rn.bf16x2.f32
// CHECK: st.global.v4.b32
!Image = tensor<32x64x56x56xbf16>
func.func @forward(%x: !Image, %w: tensor<64x64x3x3xbf16>, %b: tensor<64xbf16>) -> !Image {
  %y = train.conv %x, %w, %b strides [1, 1] padding [1, 1] dilations [1, 1]
      : (!Image, tensor<64x64x3x3xbf16>, tensor<64xbf16>) -> !Image
  return %y : !Image
}

// Under a stride, each set of phases is a product. The weight's gradient is split.
// CHECK-COUNT-4: .entry contract_{{[0-9]+}}(
// CHECK: .entry contract_partials_
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK: .entry contract_sum_
!X = tensor<32x128x56x56xf16>
!W = tensor<128x128x3x3xf16>
func.func @strided_backward(%dy: tensor<32x128x28x28xf16>, %x: !X, %w: !W) -> (!X, !W) {
  %dx, %dw, %db = train.conv_backward %dy, %x, %w strides [2, 2] padding [1, 1] dilations [1, 1]
      : (tensor<32x128x28x28xf16>, !X, !W) -> (!X, !W, tensor<128xf16>)
  return %dx, %dw : !X, !W
}

// Three digits for the rows and three for the terms, with dynamic sizes, spill nothing either.
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
func.func @volume(%x: tensor<?x96x?x?x?xbf16>, %w: tensor<128x48x3x3x3xbf16>) -> tensor<?x128x?x?x?xbf16> {
  %y = train.conv %x, %w strides [1, 2, 1] padding [2, 2, 2] dilations [2, 2, 2] groups 2
      : (tensor<?x96x?x?x?xbf16>, tensor<128x48x3x3x3xbf16>) -> tensor<?x128x?x?x?xbf16>
  return %y : tensor<?x128x?x?x?xbf16>
}

// Depthwise, nine taps of eight channels are straight code.
// CHECK: .entry dot_{{[0-9]+}}(
// CHECK-COUNT-72: fma.rn.f32
// CHECK-NOT: mma.sync
// CHECK: bar.sync
// CHECK: st.global.v4.b32
// CHECK: .entry dot_partials_
// CHECK: .entry dot_sum_
!Filters = tensor<64x1x3x3xbf16>
func.func @depthwise(%x: !Image, %w: !Filters) -> (!Image, !Filters) {
  %y = train.conv %x, %w strides [1, 1] padding [1, 1] dilations [1, 1] groups 64 : (!Image, !Filters) -> !Image
  %dx, %dw, %db = train.conv_backward %y, %x, %w strides [1, 1] padding [1, 1] dilations [1, 1] groups 64
      : (!Image, !Image, !Filters) -> (!Image, !Filters, tensor<64xbf16>)
  return %y, %dw : !Image, !Filters
}
