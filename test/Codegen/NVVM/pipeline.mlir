// RUN: halfulp-opt %s --split-input-file --halfulp-to-nvvm=chip=sm_90a -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not={{linalg.}} --implicit-check-not={{arith.}} \
// RUN:     --implicit-check-not={{scf.}} --implicit-check-not={{cf.br}}
// RUN: halfulp-opt %t --split-input-file --train-embed-ptx \
// RUN:     | FileCheck %s --check-prefix=EMBED --implicit-check-not=gpu.module

// The host launches the kernel by its name, on 5 blocks of 256 threads.
// CHECK: llvm.mlir.global internal constant @{{.*}}("elementwise_0\00")
// CHECK: llvm.func @halfulp_entry_0
// CHECK-DAG: llvm.mlir.constant(5 : i64)
// CHECK-DAG: llvm.mlir.constant(256 : i64)
// CHECK: gpu.module @{{.*}} [#nvvm.target<chip = "sm_90a", features = "+ptx84">]
// CHECK: llvm.func @elementwise_0({{.*}}nvvm.kernel, nvvm.maxntid = array<i32: 256>
// EMBED: llvm.mlir.global external constant @halfulp_ptx("{{.*}}.target sm_90a{{.*}}.entry elementwise_0({{.*}}\00")
func.func @"not an identifier"(%x: tensor<4100xf32>) -> tensor<4100xf32> {
  %y = train.neg %x : (tensor<4100xf32>) -> tensor<4100xf32>
  return %y : tensor<4100xf32>
}

// -----

// With no kernel, the PTX is only its header.
// CHECK: gpu.module
// CHECK-NEXT: }
// EMBED: @halfulp_ptx("{{.*}}.target sm_90a\0A.address_size 64{{(\\0A|\\09)*}}\00")
func.func @scalars(%x: i64) -> i64 {
  return %x : i64
}
