// RUN: %{assemble} | FileCheck %s

// A thread holds lanes t, t + 32, t + 64 and t + 96. The tree's first two levels
// are its own, and the other five are shuffles (N10).
// CHECK-LABEL: .entry rows_0(
// CHECK-NOT: {{bar.sync|shfl}}
// CHECK: shfl.sync.bfly.b32 [[OTHER:%r[0-9]+]], [[OWN:%r[0-9]+]], 16, 31, -1;
// CHECK-NEXT: add.rn.f32 [[SUM:%r[0-9]+]], [[OWN]], [[OTHER]];
// CHECK-NEXT: shfl.sync.bfly.b32 {{%r[0-9]+}}, [[SUM]], 8, 31, -1;
// CHECK: shfl.sync.bfly.b32 {{.*}}, 4, 31, -1;
// CHECK: shfl.sync.bfly.b32 {{.*}}, 2, 31, -1;
// CHECK: shfl.sync.bfly.b32 {{.*}}, 1, 31, -1;
// CHECK-NOT: {{bar.sync|shfl}}
// CHECK: ret;
func.func @ragged(%x: tensor<5x301xf32>) -> tensor<5xf32> {
  %y = train.sum %x over [1] : (tensor<5x301xf32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// The warps of a row longer than one block meet in shared memory.
// CHECK-LABEL: .entry rows_1(
// CHECK: max.NaN.f32
// CHECK-DAG: st.shared
// CHECK-DAG: bar.sync
// CHECK-DAG: div.rn.f32
func.func @long(%x: tensor<?x50257xbf16>) -> tensor<?x50257xbf16> {
  %y = train.softmax %x along 1 : (tensor<?x50257xbf16>) -> tensor<?x50257xbf16>
  return %y : tensor<?x50257xbf16>
}

// Both halves of a 64-bit lane are shuffled.
// CHECK-LABEL: .entry rows_2(
// CHECK-COUNT-2: shfl.sync.bfly.b32 {{.*}}, 16, 31, -1;
// CHECK: add.s64
func.func @integers(%x: tensor<?x?xi64>) -> tensor<?xi64> {
  %y = train.sum %x over [1] : (tensor<?x?xi64>) -> tensor<?xi64>
  return %y : tensor<?xi64>
}

// A norm is one kernel.
// CHECK-LABEL: .entry rows_3(
// CHECK: sqrt.rn.f32
// CHECK-NOT: .entry
!M = tensor<?x768xbf16>
!V = tensor<768xf32>
func.func @norm(%x: !M, %w: !V, %b: !V) -> (!M, tensor<?xf32>, tensor<?xf32>) {
  %y:3 = train.layer_norm %x weight %w bias %b from 1 {epsilon = 1.0e-5}
      : (!M, !V, !V) -> (!M, tensor<?xf32>, tensor<?xf32>)
  return %y#0, %y#1, %y#2 : !M, tensor<?xf32>, tensor<?xf32>
}
