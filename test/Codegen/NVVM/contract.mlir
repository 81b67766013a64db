// RUN: %{assemble} | FileCheck %s

// The terms of both factors are consecutive, so ldmatrix transposes neither. A
// warp's 64×32 takes 32 instructions for 32 terms. The bias and the rounding
// are in the same kernel.
// CHECK-LABEL: .entry contract_0(
// CHECK-NOT: .trans
// CHECK-COUNT-32: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// CHECK-NOT: {{mma.sync|.trans|.entry}}
// CHECK: cvt.rn.bf16
func.func @linear(%x: tensor<256x512xbf16>, %w: tensor<384x512xbf16>, %b: tensor<384xbf16>)
    -> tensor<256x384xbf16> {
  %y = train.linear %x, %w, %b
      : (tensor<256x512xbf16>, tensor<384x512xbf16>, tensor<384xbf16>) -> tensor<256x384xbf16>
  return %y : tensor<256x384xbf16>
}

// A weight gradient reads both factors transposed. Its segments add in f32.
// CHECK-LABEL: .entry contract_1(
// CHECK-NOT: m8n8.x4.shared
// CHECK-DAG: ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16
// CHECK-DAG: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK-DAG: add.rn.f32
// CHECK-DAG: , 1024;
// CHECK-NOT: m8n8.x4.shared
func.func @weight_gradient(%dy: tensor<?x333xf16>, %x: tensor<?x777xf16>, %w: tensor<333x777xf16>)
    -> tensor<333x777xf16> {
  %dx, %dw = train.linear_backward %dy, %x, %w
      : (tensor<?x333xf16>, tensor<?x777xf16>, tensor<333x777xf16>)
      -> (tensor<?x777xf16>, tensor<333x777xf16>)
  return %dw : tensor<333x777xf16>
}

// f32 never becomes TF32 (N10), even beside a narrow factor.
// CHECK-LABEL: .entry contract_2(
// CHECK-NOT: mma.sync
// CHECK-COUNT-64: fma.rn.f32
// CHECK-NOT: mma.sync
func.func @mixed(%a: tensor<?x?x?xbf16>, %b: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %y = train.matmul %a, %b : (tensor<?x?x?xbf16>, tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %y : tensor<?x?x?xf32>
}

// CHECK-LABEL: .entry contract_3(
// CHECK-COUNT-16: fma.rn.f64
func.func @double(%a: tensor<?x?xf64>, %b: tensor<?x1xf64>) -> tensor<?x1xf64> {
  %y = train.matmul %a, %b : (tensor<?x?xf64>, tensor<?x1xf64>) -> tensor<?x1xf64>
  return %y : tensor<?x1xf64>
}
