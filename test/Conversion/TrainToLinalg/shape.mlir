// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @merges_only_the_middle
// CHECK: tensor.collapse_shape %arg0 {{\[}}[0], [1, 2], [3]] : tensor<?x?x3x8xf32> into tensor<?x?x8xf32>
// CHECK-NEXT: return
func.func @merges_only_the_middle(%x: tensor<?x?x3x8xf32>) -> tensor<?x?x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %batch = tensor.dim %x, %c0 : tensor<?x?x3x8xf32>
  %length = tensor.dim %x, %c1 : tensor<?x?x3x8xf32>
  %rows = arith.muli %c3, %length : index
  %y = train.reshape %x sizes(%batch, %rows) : tensor<?x?x3x8xf32> to tensor<?x?x8xf32>
  return %y : tensor<?x?x8xf32>
}

// With a batch of 0, %rows may be any number.
// CHECK-LABEL: @merges_a_size_that_may_hide_a_mismatch
// CHECK: tensor.collapse_shape %arg0 {{\[}}[0, 1, 2], [3]] : tensor<?x?x3x8xf32> into tensor<?x8xf32>
// CHECK: tensor.expand_shape %{{.*}} {{\[}}[0, 1], [2]] output_shape [%{{.*}}, %arg1, 8]
func.func @merges_a_size_that_may_hide_a_mismatch(%x: tensor<?x?x3x8xf32>, %rows: index) -> tensor<?x?x8xf32> {
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : tensor<?x?x3x8xf32>
  %y = train.reshape %x sizes(%batch, %rows) : tensor<?x?x3x8xf32> to tensor<?x?x8xf32>
  return %y : tensor<?x?x8xf32>
}

// CHECK-LABEL: @never_merges_what_it_splits
// CHECK: tensor.collapse_shape %arg0 {{\[}}[0, 1], [2]]
// CHECK: tensor.expand_shape %{{.*}} {{\[}}[0], [1, 2]] output_shape [%arg1, 12, 64]
func.func @never_merges_what_it_splits(%x: tensor<?x?x768xf32>, %rows: index) -> tensor<?x12x64xf32> {
  %y = train.reshape %x sizes(%rows) : tensor<?x?x768xf32> to tensor<?x12x64xf32>
  return %y : tensor<?x12x64xf32>
}

// CHECK-LABEL: @ones_join_an_outer_dimension
// CHECK: tensor.collapse_shape %arg0 {{\[}}[0, 1], [2]]
// CHECK-NEXT: return
func.func @ones_join_an_outer_dimension(%x: tensor<4x1x8xf32>) -> tensor<4x8xf32> {
  %y = train.reshape %x : tensor<4x1x8xf32> to tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// CHECK-LABEL: @slice
// CHECK: tensor.extract_slice %arg0[0, 1] [4, 3] [1, 2]
func.func @slice(%x: tensor<4x8xf32>) -> tensor<4x3xf32> {
  %y = train.slice %x along 1 [1, 3, 2] : tensor<4x8xf32> to tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

// CHECK-LABEL: @dense_slice_backward_pads
// CHECK: tensor.pad %arg0 low[0, 1] high[0, 4]
func.func @dense_slice_backward_pads(%dy: tensor<4x3xf32>, %x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %dx = train.slice_backward %dy, %x along 1 [1, 3, 1] : (tensor<4x3xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %dx : tensor<4x8xf32>
}

// CHECK-LABEL: @strided_slice_backward_gathers
// CHECK: %[[ROW:.*]] = linalg.index 0
// CHECK: %[[COLUMN:.*]] = arith.select %[[SLICED:[^,]*]],
// CHECK: %[[ELEMENT:.*]] = tensor.extract %arg0[%[[ROW]], %[[COLUMN]]]
// CHECK: arith.select %[[SLICED]], %[[ELEMENT]]
func.func @strided_slice_backward_gathers(%dy: tensor<4x3xf32>, %x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %dx = train.slice_backward %dy, %x along 1 [1, 3, 2] : (tensor<4x3xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %dx : tensor<4x8xf32>
}

// CHECK-LABEL: @right_only_with_no_rows
// CHECK: cf.assert %{{.*}}, "'train.reshape' needs equal numbers of elements"
// CHECK: linalg.fill {{.*}} -> tensor<?x5xf32>
func.func @right_only_with_no_rows(%x: tensor<?x3xf32>) -> tensor<?x5xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x3xf32>
  %y = train.reshape %x sizes(%rows) : tensor<?x3xf32> to tensor<?x5xf32>
  return %y : tensor<?x5xf32>
}

// CHECK-LABEL: @slice_from_the_end
// CHECK: cf.assert %{{.*}}, "'train.slice' needs a range that ends within its input"
// CHECK: linalg.fill {{.*}} -> tensor<?xf32>
func.func @slice_from_the_end(%x: tensor<4xf32>, %size: index) -> tensor<?xf32> {
  %y = train.slice %x along 0 [4, %size, 1] : tensor<4xf32> to tensor<?xf32>
  return %y : tensor<?xf32>
}
