// RUN: %{assemble} | FileCheck %s --check-prefixes=CHECK,SM80
// RUN: FileCheck %s --check-prefixes=CHECK,FP8 < %t.sm_89.ptx
// RUN: FileCheck %s --check-prefixes=CHECK,FP8 < %t.sm_90a.ptx

// One barrier parts the read from both copies. All their data moves 16 bytes at
// a time, and `ldmatrix` turns the columns.
// CHECK-LABEL: .entry quantize_0(
// CHECK: ld.global.nc.v4.b32
// CHECK: bar.sync
// CHECK-NOT: {{ld.global|bar.sync}}
// SM80: prmt.b32
// FP8: cvt.rn.satfinite.e4m3x2.f32
// CHECK: st.global.v4.b32
// CHECK-NOT: {{ld.global|bar.sync}}
// CHECK: ldmatrix.sync.aligned.m8n8.x4.trans
// CHECK-NOT: {{ld.global|bar.sync}}
// CHECK: st.global.v4.b32
func.func @both(%x: tensor<4096x3072xbf16>)
    -> (tensor<4096x3072xf8E4M3FN>, tensor<4096x96xf8E8M0FNU>,
        tensor<3072x4096xf8E4M3FN>, tensor<3072x128xf8E8M0FNU>) {
  %y:4 = train.quantize %x
      rows <e4m3, scale = e8m0, block = 1x32> columns <e4m3, scale = e8m0, block = 1x32>
      : (tensor<4096x3072xbf16>) -> (tensor<4096x3072xf8E4M3FN>, tensor<4096x96xf8E8M0FNU>,
                                     tensor<3072x4096xf8E4M3FN>, tensor<3072x128xf8E8M0FNU>)
  return %y#0, %y#1, %y#2, %y#3 : tensor<4096x3072xf8E4M3FN>, tensor<4096x96xf8E8M0FNU>,
                                  tensor<3072x4096xf8E4M3FN>, tensor<3072x128xf8E8M0FNU>
}

// The largest tile. Its squares take a second barrier.
// CHECK-LABEL: .entry quantize_1(
// CHECK-COUNT-2: bar.sync
func.func @squares(%w: tensor<1000x770xf32>) -> (tensor<770x1024xf8E4M3FN>, tensor<7x8xf32>) {
  %y:2 = train.quantize %w columns <e4m3, scale = power_of_two, block = 128x128>
      : (tensor<1000x770xf32>) -> (tensor<770x1024xf8E4M3FN>, tensor<7x8xf32>)
  return %y#0, %y#1 : tensor<770x1024xf8E4M3FN>, tensor<7x8xf32>
}

// The most registers: groups, a transform and draws. The amaxes take no atomic.
// CHECK-LABEL: .entry measure_2(
// CHECK: vote.sync.ballot
// CHECK-LABEL: .entry measure_fold_3(
// CHECK-LABEL: .entry quantize_4(
// CHECK: add.rp.f32
// CHECK: st.global.v2.b32
func.func @groups(%dy: tensor<?x768xbf16>, %sizes: tensor<?xi64>, %seed: tensor<i64>)
    -> (tensor<?x384xi8>, tensor<?x48xf8E4M3FN>, tensor<768x?xi8>, tensor<768x?xf8E4M3FN>) {
  %y:7 = train.quantize %dy groups %sizes
      rows <e2m1, scale = e4m3, block = 1x16, stochastic>
      columns <e2m1, scale = e4m3, block = 1x16, stochastic, hadamard> seed %seed
      : (tensor<?x768xbf16>, tensor<?xi64>, tensor<i64>)
      -> (tensor<?x384xi8>, tensor<?x48xf8E4M3FN>, tensor<?xf32>,
          tensor<768x?xi8>, tensor<768x?xf8E4M3FN>, tensor<?xf32>, tensor<?xf32>)
  return %y#0, %y#1, %y#3, %y#4
      : tensor<?x384xi8>, tensor<?x48xf8E4M3FN>, tensor<768x?xi8>, tensor<768x?xf8E4M3FN>
}
