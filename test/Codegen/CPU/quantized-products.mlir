// RUN: halfulp-opt %s %{prepare} --train-fuse-kernels -o %t
// RUN: FileCheck %s --input-file=%t --check-prefix=FUSED
// RUN: halfulp-opt %t --train-plan-buffers --train-emit-cpu-kernels="vector-bits=512 registers=32" \
// RUN:   | FileCheck %s --implicit-check-not=gather --implicit-check-not='arith.{{div|rem}}{{.*}}vector'

// A factor is decoded while it is packed, so a product is one kernel.
// FUSED-LABEL: func.func @mxfp8
// FUSED-NOT:   call
// FUSED:       call @contract
// FUSED-NEXT:  return
// FUSED-LABEL: func.func @nvfp4
// FUSED-NOT:   call
// FUSED:       call @contract
// FUSED-NEXT:  return
// FUSED-LABEL: func.func @grouped
// FUSED-NOT:   call
// FUSED:       call @grouped_contract{{.*}} -> tensor<?x48xbf16>
// FUSED-NEXT:  return

// A vector of values is one load, and its scale another.
// CHECK-LABEL: func.func private @contract_0_work
// CHECK:       llvm.load {{.*}} -> vector<16xi8>
// CHECK:       llvm.load {{.*}} -> i8
func.func @mxfp8(%x: tensor<?x?xf8E4M3FN>, %a: tensor<?x?xf8E8M0FNU>, %w: tensor<?x?xf8E4M3FN>, %b: tensor<?x?xf8E8M0FNU>) -> tensor<?x?xf32> {
  %y = train.quantized_matmul forward(%x, %a), (%w, %b) recipe <mxfp8>
      : (tensor<?x?xf8E4M3FN>, tensor<?x?xf8E8M0FNU>, tensor<?x?xf8E4M3FN>, tensor<?x?xf8E8M0FNU>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: func.func private @contract_1_work
// CHECK:       %[[BYTES:.*]] = llvm.load {{.*}} -> vector<8xi8>
// CHECK-NEXT:  vector.interleave %[[BYTES]], %[[BYTES]]
func.func @nvfp4(%x: tensor<?x?xi8>, %a: tensor<?x?xf8E4M3FN>, %w: tensor<?x?xi8>, %b: tensor<?x?xf8E4M3FN>, %amax: tensor<f32>) -> tensor<?x?xf32> {
  %y = train.quantized_matmul forward(%x, %a, %amax), (%w, %b, %amax) recipe <nvfp4>
      : (tensor<?x?xi8>, tensor<?x?xf8E4M3FN>, tensor<f32>, tensor<?x?xi8>, tensor<?x?xf8E4M3FN>, tensor<f32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// The casts before a grouped layer, and its bias and rounding, join its kernel.
// CHECK-LABEL: func.func private @grouped_contract_2_work
func.func @grouped(%x: tensor<?x96xf32>, %w: tensor<?x48x96xf32>, %sizes: tensor<?xi64>, %b: tensor<?x48xf32>) -> tensor<?x48xbf16> {
  %y = train.autocast to bf16 -> tensor<?x48xbf16> {
    %0 = train.grouped_linear %x, %w groups %sizes, %b : (tensor<?x96xf32>, tensor<?x48x96xf32>, tensor<?xi64>, tensor<?x48xf32>) -> tensor<?x48xbf16>
    train.yield %0 : tensor<?x48xbf16>
  }
  return %y : tensor<?x48xbf16>
}
