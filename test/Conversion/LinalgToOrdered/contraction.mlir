// RUN: halfulp-opt --train-fix-reduction-order --mlir-print-local-scope %s | FileCheck %s
// RUN: halfulp-opt --train-fix-reduction-order=chip=sm_80 %s | FileCheck %s --check-prefix=GPU
// RUN: not halfulp-opt --train-fix-reduction-order=chip=sm_1 %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// GPU: ordered.contract segment 4096
// UNKNOWN: unknown chip 'sm_1'; the chips are cpu, sm_80

// CHECK-LABEL: @factors_stay_narrow
// CHECK: %[[PRODUCT:.*]] = ordered.contract segment 256 ins(%arg0, %arg1 : tensor<4x?xbf16>, tensor<?x5xbf16>)
// CHECK-NEXT: return %[[PRODUCT]]
func.func @factors_stay_narrow(%a: tensor<4x?xbf16>, %b: tensor<?x5xbf16>) -> tensor<4x5xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x5xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x5xf32>) -> tensor<4x5xf32>
  %y = linalg.matmul ins(%a, %b : tensor<4x?xbf16>, tensor<?x5xbf16>) outs(%zeros : tensor<4x5xf32>) -> tensor<4x5xf32>
  return %y : tensor<4x5xf32>
}

// CHECK-LABEL: @transposed_batches_then_the_destination
// CHECK: %[[PRODUCT:.*]] = ordered.contract segment 256 ins(%arg0, %{{.*}} : tensor<2x4x8xf32>, tensor<2x8x5xf32>)
// CHECK: linalg.generic {{.*}} ins(%arg2, %[[PRODUCT]]
// CHECK: arith.addf
func.func @transposed_batches_then_the_destination(%a: tensor<2x4x8xf32>, %b: tensor<2x5x8xf32>, %c: tensor<2x4x5xf32>) -> tensor<2x4x5xf32> {
  %y = linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%a, %b : tensor<2x4x8xf32>, tensor<2x5x8xf32>) outs(%c : tensor<2x4x5xf32>) -> tensor<2x4x5xf32>
  return %y : tensor<2x4x5xf32>
}

// CHECK-LABEL: @vectors_are_matrices
// CHECK: ordered.contract {{.*}} : tensor<?x8xf32>, tensor<8x1xf32>)
// CHECK: ordered.contract {{.*}} : tensor<1x8xf32>, tensor<8x1xf32>)
func.func @vectors_are_matrices(%a: tensor<?x8xf32>, %x: tensor<8xf32>, %c: tensor<?xf32>, %d: tensor<f32>) -> (tensor<?xf32>, tensor<f32>) {
  %y = linalg.matvec ins(%a, %x : tensor<?x8xf32>, tensor<8xf32>) outs(%c : tensor<?xf32>) -> tensor<?xf32>
  %z = linalg.dot ins(%x, %x : tensor<8xf32>, tensor<8xf32>) outs(%d : tensor<f32>) -> tensor<f32>
  return %y, %z : tensor<?xf32>, tensor<f32>
}

// CHECK-LABEL: @several_loops_of_each_kind
// CHECK: ordered.contract {{.*}} : tensor<6x20xf32>, tensor<20x7xf32>)
// CHECK: -> tensor<7x2x3xf32>
func.func @several_loops_of_each_kind(%a: tensor<2x4x3x5xf32>, %b: tensor<5x4x7xf32>, %c: tensor<7x2x3xf32>) -> tensor<7x2x3xf32> {
  %y = linalg.generic {iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"],
      indexing_maps = [affine_map<(i, j, n, k, l) -> (i, k, j, l)>, affine_map<(i, j, n, k, l) -> (l, k, n)>, affine_map<(i, j, n, k, l) -> (n, i, j)>]}
      ins(%a, %b : tensor<2x4x3x5xf32>, tensor<5x4x7xf32>) outs(%c : tensor<7x2x3xf32>) {
  ^bb0(%lhs: f32, %rhs: f32, %sum: f32):
    %0 = math.fma %lhs, %rhs, %sum : f32
    linalg.yield %0 : f32
  } -> tensor<7x2x3xf32>
  return %y : tensor<7x2x3xf32>
}

// A contraction would drop the product's rounding (N4).
// CHECK-LABEL: @a_rounded_product_is_a_term
// CHECK: arith.mulf %{{.*}} : bf16
// CHECK: ordered.reduce add
func.func @a_rounded_product_is_a_term(%a: tensor<8xbf16>, %b: tensor<8xbf16>, %c: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {iterator_types = ["reduction"], indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
      ins(%a, %b : tensor<8xbf16>, tensor<8xbf16>) outs(%c : tensor<f32>) {
  ^bb0(%lhs: bf16, %rhs: bf16, %sum: f32):
    %product = arith.mulf %lhs, %rhs : bf16
    %wide = arith.extf %product : bf16 to f32
    %0 = arith.addf %sum, %wide : f32
    linalg.yield %0 : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// The terms are (kh, kw, c), and a GPU pads c from 3 to 8 (N10).
// CHECK-LABEL: @convolution
// CHECK: ordered.contract segment 256 ins(%{{.*}} : tensor<1x?x27xbf16>, tensor<1x27x4xbf16>)
// GPU-LABEL: @convolution
// GPU: ordered.contract segment 4096 ins(%{{.*}} : tensor<1x?x72xbf16>, tensor<1x72x4xbf16>)
func.func @convolution(%x: tensor<?x9x9x3xbf16>, %w: tensor<3x3x3x4xbf16>, %start: tensor<?x4x4x4xf32>) -> tensor<?x4x4x4xf32> {
  %y = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : vector<2xi64>}
      ins(%x, %w : tensor<?x9x9x3xbf16>, tensor<3x3x3x4xbf16>) outs(%start : tensor<?x4x4x4xf32>) -> tensor<?x4x4x4xf32>
  return %y : tensor<?x4x4x4xf32>
}

// CHECK-LABEL: @any_other_fma_stays_fused
// CHECK: ordered.dot segment 256 ins(%{{.*}} : tensor<8x2xf32>, tensor<8x2xf32>)
func.func @any_other_fma_stays_fused(%x: tensor<2x8xf32>, %start: tensor<2xf32>) -> tensor<2xf32> {
  %y = linalg.reduce ins(%x : tensor<2x8xf32>) outs(%start : tensor<2xf32>) dimensions = [1]
    (%element: f32, %sum: f32) {
      %0 = math.fma %element, %element, %sum : f32
      linalg.yield %0 : f32
    }
  return %y : tensor<2xf32>
}
