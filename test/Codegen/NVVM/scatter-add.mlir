// RUN: %{assemble} | FileCheck %s

// A warp votes on which indices name its row, and adds those updates itself.
// CHECK-LABEL: .entry scatter_add_
// CHECK-DAG: vote.sync.ballot.b32
// CHECK-DAG: popc.b32
// CHECK-DAG: add.rn.f32
// CHECK: ret;
!W = tensor<50257x768xf32>
func.func @embedding(%i: tensor<?xi64>, %w: !W, %dy: tensor<?x768xbf16>) -> !W {
  %dw = train.embedding_backward %i, %w, %dy : (tensor<?xi64>, !W, tensor<?x768xbf16>) -> !W
  return %dw : !W
}
