// RUN: %{assemble} | FileCheck %s

// One block of terms needs one tree. A warp sums 16 lanes, and then the 8 that
// the warps leave in shared memory.
// CHECK-LABEL: .entry reduce_0(
// CHECK: bar.sync
// CHECK-COUNT-8: ld.shared
// CHECK-NEXT: bar.sync
// CHECK-NOT: bar.sync
// CHECK: st.global
// CHECK: ret;
func.func @bias(%x: tensor<512x70xbf16>) -> tensor<70xf32> {
  %y = train.sum %x over [0] : (tensor<512x70xbf16>) -> tensor<70xf32>
  return %y : tensor<70xf32>
}

// An unknown number of terms needs a second tree, for the blocks.
// CHECK-LABEL: .entry reduce_1(
// CHECK-COUNT-4: bar.sync
func.func @middle(%x: tensor<?x?x?xf64>) -> tensor<?x?xf64> {
  %y = train.max %x over [1] : (tensor<?x?x?xf64>) -> tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}
