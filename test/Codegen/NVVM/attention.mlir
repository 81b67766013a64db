// RUN: %{assemble} | FileCheck %s

// For 64 keys, a warp's scores and its weighted values take 64 instructions
// each. Between them the weights stay in registers.
// CHECK-LABEL: .entry attention_0(
// CHECK-COUNT-64: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// CHECK-NOT: {{st.shared|bar.sync|mma.sync}}
// CHECK: ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16
// CHECK-COUNT-64: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// CHECK-NOT: mma.sync
!Q = tensor<?x8x?x128xbf16>
!L = tensor<?x8x?xf32>
func.func @dropout(%q: !Q, %k: !Q, %v: !Q, %mask: tensor<?x?xi1>, %seed: tensor<i64>) -> (!Q, !L) {
  %o, %lse = train.attention %q, %k, %v mask %mask seed %seed causal
      {scale = 0.125, dropout = 0.25, stream = 0 : i32}
      : (!Q, !Q, !Q, tensor<?x?xi1>, tensor<i64>) -> (!Q, !L)
  return %o, %lse : !Q, !L
}

// f32 takes FMAs, whose weights go round each quad. The head size may be unknown.
// CHECK-LABEL: .entry attention_1(
// CHECK-NOT: mma.sync
// CHECK: shfl.sync.idx.b32
// CHECK-NOT: mma.sync
!W = tensor<?x8x?x?xf32>
func.func @wide(%q: !W, %k: !W, %v: !W) -> !W {
  %o, %lse = train.attention %q, %k, %v {scale = 0.125} : (!W, !W, !W) -> (!W, !L)
  return %o : !W
}
