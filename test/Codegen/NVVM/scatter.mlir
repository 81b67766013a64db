// RUN: %{assemble} | FileCheck %s

// The positions are sorted, and then each thread adds a vector of its row.
// CHECK-LABEL: .entry sort_runs_
// CHECK-LABEL: .entry sort_merge_
// CHECK-LABEL: .entry sort_starts_
// CHECK-LABEL: .entry scatter_
// CHECK-DAG: add.rn.f32
// CHECK-DAG: st.global.v4.b32
!W = tensor<50257x768xf32>
func.func @embedding(%i: tensor<?xi64>, %w: !W, %dy: tensor<?x768xbf16>) -> !W {
  %dw = train.embedding_backward %i, %w, %dy : (tensor<?xi64>, !W, tensor<?x768xbf16>) -> !W
  return %dw : !W
}
