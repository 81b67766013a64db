// RUN: %{assemble} | FileCheck %s

// A thread takes four elements, and the hardware rounds them.
// CHECK-LABEL: .entry elementwise_0(
// CHECK-COUNT-4: mul.rn.f32
// CHECK: cvt.rn.bf16
// CHECK: ret;
func.func @vectors(%x: tensor<3x40xf32>) -> tensor<3x40xbf16> {
  %y = train.mul %x, %x : (tensor<3x40xf32>, tensor<3x40xf32>) -> tensor<3x40xbf16>
  return %y : tensor<3x40xbf16>
}

// With unknown columns it takes one. Roots and quotients round correctly (N11).
// CHECK-LABEL: .entry elementwise_1(
// CHECK: sqrt.rn.f32
// CHECK-NOT: sqrt
// CHECK: div.rn.f32
// CHECK: cvt.rn.f16.f32
// CHECK: ret;
func.func @dynamic(%x: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %root = train.sqrt %x : (tensor<?x?xf16>) -> tensor<?x?xf32>
  %y = train.div %x, %root : (tensor<?x?xf16>, tensor<?x?xf32>) -> tensor<?x?xf16>
  return %y : tensor<?x?xf16>
}

// Offsets past 2^32 are computed in 64 bits (N13).
// CHECK-LABEL: .entry elementwise_2(
// CHECK: mul.wide.{{[su]}}32
// CHECK: st.global
func.func @huge(%x: tensor<8589934592xf32>) -> tensor<8589934592xf32> {
  %y = train.neg %x : (tensor<8589934592xf32>) -> tensor<8589934592xf32>
  return %y : tensor<8589934592xf32>
}

// No elementary function needs a library.
// CHECK-LABEL: .entry elementwise_3(
// CHECK: fma.rn.f32
!V = tensor<7xf32>
func.func @elementary(%x: !V) -> !V {
  %exp = train.exp %x : (!V) -> !V
  %log = train.log %exp : (!V) -> !V
  %sin = train.sin %log : (!V) -> !V
  %tanh = train.tanh %sin : (!V) -> !V
  %erf = train.erf %tanh : (!V) -> !V
  %pow = train.pow %erf, %x : (!V, !V) -> !V
  return %pow : !V
}
