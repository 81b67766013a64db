// RUN: halfulp-opt --train-fix-reduction-order --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @adjacent_axes_flatten
// CHECK: %[[TERMS:.*]] = tensor.collapse_shape %arg0 {{\[}}[0], [1, 2], [3]]
// CHECK: %[[SUM:.*]] = ordered.reduce add along 1 ins(%[[TERMS]]
// CHECK-NEXT: return %[[SUM]]
func.func @adjacent_axes_flatten(%x: tensor<2x?x4x5xf32>) -> tensor<2x5xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x5xf32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<2x?x4x5xf32>) outs(%zeros : tensor<2x5xf32>) dimensions = [1, 2]
  return %y : tensor<2x5xf32>
}

// The sizes are traced to the argument, past the tensors between.
// CHECK-LABEL: @distant_axes_meet
// CHECK-NOT: tensor.dim %{{[^a]}}
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d1, d0, d2, d3)>,
// CHECK: ordered.reduce add along 1 ins(%{{.*}} : tensor<3x?x5xi32>)
func.func @distant_axes_meet(%x: tensor<?x2x3x4x5xi32>) -> tensor<3x5xi32> {
  %zeros = arith.constant dense<0> : tensor<3x5xi32>
  %merged = tensor.collapse_shape %x [[0, 1], [2], [3], [4]] : tensor<?x2x3x4x5xi32> into tensor<?x3x4x5xi32>
  %y = linalg.reduce { arith.addi } ins(%merged : tensor<?x3x4x5xi32>) outs(%zeros : tensor<3x5xi32>) dimensions = [0, 2]
  return %y : tensor<3x5xi32>
}

// CHECK-LABEL: @narrow_maximum_then_its_destination
// CHECK: arith.extf
// CHECK: ordered.reduce max along 1 ins(%{{.*}} : tensor<?x8xf32>)
// CHECK: arith.truncf
// CHECK: linalg.generic {{.*}} ins(%arg1,
// CHECK: arith.maximumf %{{.*}} : bf16
func.func @narrow_maximum_then_its_destination(%x: tensor<?x8xbf16>, %start: tensor<?xbf16>) -> tensor<?xbf16> {
  %y = linalg.reduce { arith.maximumf } ins(%x : tensor<?x8xbf16>) outs(%start : tensor<?xbf16>) dimensions = [1]
  return %y : tensor<?xbf16>
}

// CHECK-LABEL: @two_results_that_keep_their_dimension
// CHECK: %[[SUM:.*]] = ordered.reduce add along 1
// CHECK: tensor.expand_shape %[[SUM]]
// CHECK: arith.mulf
// CHECK: ordered.reduce add along 1
func.func @two_results_that_keep_their_dimension(%x: tensor<4x8xf32>) -> (tensor<4x1xf32>, tensor<4x1xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<4x1xf32>
  %y:2 = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (i, 0)>]}
      ins(%x : tensor<4x8xf32>) outs(%zeros, %zeros : tensor<4x1xf32>, tensor<4x1xf32>) {
  ^bb0(%term: f32, %sum: f32, %squares: f32):
    %square = arith.mulf %term, %term : f32
    %0 = arith.addf %term, %sum : f32
    %1 = arith.addf %squares, %square : f32
    linalg.yield %0, %1 : f32, f32
  } -> (tensor<4x1xf32>, tensor<4x1xf32>)
  return %y#0, %y#1 : tensor<4x1xf32>, tensor<4x1xf32>
}

// CHECK-LABEL: @a_large_window_is_read_in_place
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2 + d3)>,
// CHECK: ordered.reduce add along 3 ins(%{{.*}} : tensor<1x1x6x45xf32>)
func.func @a_large_window_is_read_in_place(%x: tensor<1x1x50xf32>, %taps: tensor<45xf32>, %start: tensor<1x1x6xf32>) -> tensor<1x1x6xf32> {
  %y = linalg.pooling_ncw_sum ins(%x, %taps : tensor<1x1x50xf32>, tensor<45xf32>) outs(%start : tensor<1x1x6xf32>) -> tensor<1x1x6xf32>
  return %y : tensor<1x1x6xf32>
}

// The additions are the tree's: tap 2 joins tap 0 before tap 1 does.
// CHECK-LABEL: @a_small_window_is_written_out
// CHECK:      ^bb0(%[[FIRST:[^:]*]]: f32, %[[SECOND:[^:]*]]: f32, %[[THIRD:[^:]*]]: f32,
// CHECK:      %[[EVEN:.*]] = arith.addf %[[FIRST]], %[[THIRD]]
// CHECK-NEXT: arith.addf %[[EVEN]], %[[SECOND]]
// CHECK-NOT:  ordered.reduce
func.func @a_small_window_is_written_out(%x: tensor<1x1x8xf32>, %taps: tensor<3xf32>, %start: tensor<1x1x6xf32>) -> tensor<1x1x6xf32> {
  %y = linalg.pooling_ncw_sum ins(%x, %taps : tensor<1x1x8xf32>, tensor<3xf32>) outs(%start : tensor<1x1x6xf32>) -> tensor<1x1x6xf32>
  return %y : tensor<1x1x6xf32>
}

// CHECK-LABEL: @a_divided_subscript_is_a_gather
// CHECK: cf.assert %{{.*}}, "'linalg.generic' has an index out of range"
// CHECK: tensor.extract %arg0
// CHECK: ordered.reduce add
func.func @a_divided_subscript_is_a_gather(%x: tensor<?xf32>, %terms: tensor<80xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {iterator_types = ["reduction"], indexing_maps = [affine_map<(k) -> (k floordiv 2)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
      ins(%x, %terms : tensor<?xf32>, tensor<80xf32>) outs(%start : tensor<f32>) {
  ^bb0(%term: f32, %unused: f32, %sum: f32):
    %0 = arith.addf %term, %sum : f32
    linalg.yield %0 : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
