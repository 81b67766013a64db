// RUN: %{assemble} | FileCheck %s --check-prefixes=CHECK,SM80
// RUN: FileCheck %s --check-prefixes=CHECK,SM89 --input-file=%t.sm_89.ptx

// GPT-2's sizes. None of these spills on any GPU, and each is one kernel.

// On sm_89 a step is one chain: 128 terms, and one addition for each sum. sm_80
// stores f16 in shared memory, and then loads the bytes of a later step.
// CHECK-LABEL: .entry contract_0(
// SM80: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK: "nounroll"
// SM89-COUNT-8: cp.async.cg.shared.global
// SM89-COUNT-48: mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e4m3.f32
// SM89: bar.sync
// SM89-COUNT-16: mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e4m3.f32
// SM89-COUNT-64: add.rn.f32
// SM80-COUNT-4: st.shared.v4.b32
// SM80-COUNT-2: ld.global.nc.v4.b32
// CHECK-NOT: .entry elementwise
func.func @per_tensor(%dy: tensor<8192x3072xf8E5M2>, %a: tensor<f32>, %w: tensor<768x3072xf8E4M3FN>, %b: tensor<f32>)
    -> tensor<8192x768xf32> {
  %dx = train.quantized_matmul input_gradient (%dy, %a), (%w, %b) recipe <current>
      : (tensor<8192x3072xf8E5M2>, tensor<f32>, tensor<768x3072xf8E4M3FN>, tensor<f32>) -> tensor<8192x768xf32>
  return %dx : tensor<8192x768xf32>
}

// Chains within segments are three sets of sums, so the tile is 128 × 64. Each sum
// takes its scales by one FMA.
// CHECK-LABEL: .entry grouped_contract_1(
// SM89: mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32
// CHECK-COUNT-32: fma.rn.f32
// CHECK-NOT: {{fma.rn.f32|\.entry elementwise}}
func.func @blocks(%dy: tensor<3072x?xf8E4M3FN>, %a: tensor<3072x?xf32>, %x: tensor<768x?xf8E4M3FN>,
                  %b: tensor<768x?xf32>, %sizes: tensor<8xi64>) -> tensor<8x3072x768xf32> {
  %dw = train.quantized_matmul weight_gradient (%dy, %a), (%x, %b) groups %sizes recipe <block>
      : (tensor<3072x?xf8E4M3FN>, tensor<3072x?xf32>, tensor<768x?xf8E4M3FN>, tensor<768x?xf32>, tensor<8xi64>)
      -> tensor<8x3072x768xf32>
  return %dw : tensor<8x3072x768xf32>
}

// Dynamic terms are whole blocks, so their loads are wide.
// CHECK-LABEL: .entry grouped_contract_2(
// SM89-DAG: cvt.rn.f16x2.e4m3x2
// CHECK-DAG: cvt.rn.bf16x2.f32
// CHECK-DAG: ld.global.nc.v4.b32
// CHECK-DAG: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// CHECK-NOT: .entry elementwise
func.func @folded(%dy: tensor<3072x?xf8E4M3FN>, %a: tensor<3072x?xf8E8M0FNU>, %x: tensor<768x?xf8E4M3FN>,
                  %b: tensor<768x?xf8E8M0FNU>, %sizes: tensor<8xi64>) -> tensor<8x3072x768xf32> {
  %dw = train.quantized_matmul weight_gradient (%dy, %a), (%x, %b) groups %sizes recipe <mxfp8>
      : (tensor<3072x?xf8E4M3FN>, tensor<3072x?xf8E8M0FNU>, tensor<768x?xf8E4M3FN>, tensor<768x?xf8E8M0FNU>,
         tensor<8xi64>) -> tensor<8x3072x768xf32>
  return %dw : tensor<8x3072x768xf32>
}

// A head's weight gradient has ragged rows, whose addresses take more registers.
// CHECK-LABEL: .entry contract_3(
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
func.func @head(%dy: tensor<50257x4096xf8E4M3FN>, %a: tensor<50257x128xf8E8M0FNU>, %x: tensor<768x4096xf8E4M3FN>,
                %b: tensor<768x128xf8E8M0FNU>) -> tensor<50257x768xf32> {
  %dw = train.quantized_matmul weight_gradient (%dy, %a), (%x, %b) recipe <mxfp8>
      : (tensor<50257x4096xf8E4M3FN>, tensor<50257x128xf8E8M0FNU>, tensor<768x4096xf8E4M3FN>,
         tensor<768x128xf8E8M0FNU>) -> tensor<50257x768xf32>
  return %dw : tensor<50257x768xf32>
}

// FP4 is looked up, and scaled in pairs of bf16.
// CHECK-LABEL: .entry contract_4(
// CHECK-DAG: ld.global.nc.v2.b32
// CHECK-DAG: fma.rn.bf16x2
// CHECK-DAG: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// CHECK-NOT: .entry elementwise
func.func @nibbles(%x: tensor<8192x384xi8>, %a: tensor<8192x48xf8E4M3FN>, %s: tensor<f32>,
                   %w: tensor<3072x384xi8>, %b: tensor<192x48xf8E4M3FN>, %t: tensor<f32>) -> tensor<8192x3072xf32> {
  %y = train.quantized_matmul forward (%x, %a, %s), (%w, %b, %t) recipe <nvfp4>
      : (tensor<8192x384xi8>, tensor<8192x48xf8E4M3FN>, tensor<f32>,
         tensor<3072x384xi8>, tensor<192x48xf8E4M3FN>, tensor<f32>) -> tensor<8192x3072xf32>
  return %y : tensor<8192x3072xf32>
}
