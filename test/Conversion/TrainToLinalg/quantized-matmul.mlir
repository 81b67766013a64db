// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope --split-input-file %s | FileCheck %s

!x = tensor<4x256xf8E4M3FN>
!w = tensor<5x256xf8E4M3FN>

// CHECK-LABEL: @tensor_scales_follow_the_sum
// CHECK: %[[SUM:.*]] = ordered.contract segment 256 ins(%arg0, %{{.*}} : tensor<4x256xf8E4M3FN>, tensor<256x5xf8E4M3FN>) outs
// CHECK: linalg.generic {{.*}} ins(%[[SUM]], %arg1, %arg3 :
func.func @tensor_scales_follow_the_sum(%x: !x, %a: tensor<f32>, %w: !w, %b: tensor<f32>) -> tensor<4x5xf32> {
  %y = train.quantized_matmul forward(%x, %a), (%w, %b) recipe <current> : (!x, tensor<f32>, !w, tensor<f32>) -> tensor<4x5xf32>
  return %y : tensor<4x5xf32>
}

// CHECK-LABEL: @block_scales_join_chains
// CHECK: ordered.contract segment 256 chained ins(%arg2, {{.*}} : tensor<5x256xf8E4M3FN>, tensor<256x4xf8E4M3FN>)
// CHECK-SAME: scales({{.*}} : tensor<5x2xf32>, tensor<2x4xf32>)
// CHECK-NEXT: return
func.func @block_scales_join_chains(%x: !x, %a: tensor<4x2xf32>, %w: !w, %b: tensor<1x2xf32>) -> tensor<5x4xf32> {
  %y = train.quantized_matmul forward(%x, %a), (%w, %b) transposed recipe <block>
      : (!x, tensor<4x2xf32>, !w, tensor<1x2xf32>) -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}

// CHECK-LABEL: @folded_scales_make_bf16_factors
// CHECK-NOT: tensor.extract
// CHECK: ordered.contract segment 256 ins({{.*}} : tensor<4x256xbf16>, tensor<256x5xbf16>) outs
func.func @folded_scales_make_bf16_factors(%x: !x, %a: tensor<4x8xf8E8M0FNU>, %w: !w, %b: tensor<5x8xf8E8M0FNU>) -> tensor<4x5xf32> {
  %y = train.quantized_matmul forward(%x, %a), (%w, %b) recipe <mxfp8>
      : (!x, tensor<4x8xf8E8M0FNU>, !w, tensor<5x8xf8E8M0FNU>) -> tensor<4x5xf32>
  return %y : tensor<4x5xf32>
}

// CHECK-LABEL: @groups_of_terms_are_padded
// CHECK: ordered.grouped_contract terms(%arg4 : tensor<3xi64>) segment 256 chained {{.*}} {multiple = 128 : i64}
func.func @groups_of_terms_are_padded(%dy: !x, %a: tensor<4x2xf32>, %x: !w, %b: tensor<5x2xf32>, %sizes: tensor<3xi64>) -> tensor<3x4x5xf32> {
  %dw = train.quantized_matmul weight_gradient(%dy, %a), (%x, %b) groups %sizes recipe <block>
      : (!x, tensor<4x2xf32>, !w, tensor<5x2xf32>, tensor<3xi64>) -> tensor<3x4x5xf32>
  return %dw : tensor<3x4x5xf32>
}

// -----

!x = tensor<4x32xf8E4M3FN>

// CHECK-LABEL: @a_unit_for_fp8_sums_in_chains
// CHECK: ordered.contract segment 4096 chained ins({{[^)]*}}) outs
module attributes {train.target = #train.target<sm_89>} {
  func.func @a_unit_for_fp8_sums_in_chains(%x: !x, %a: tensor<f32>) -> tensor<4x4xf32> {
    %y = train.quantized_matmul forward(%x, %a), (%x, %a) recipe <current> : (!x, tensor<f32>, !x, tensor<f32>) -> tensor<4x4xf32>
    return %y : tensor<4x4xf32>
  }
}
