// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @checks_each_index_once
// CHECK: cf.assert %[[IN_RANGE:.*]], "'train.embedding' has an index out of range"
// CHECK: arith.select %[[IN_RANGE]]
// CHECK: } -> tensor<?xi64>
// CHECK: %[[COLUMN:.*]] = linalg.index 1
// CHECK: tensor.extract %arg1[%{{.*}}, %[[COLUMN]]]
func.func @checks_each_index_once(%indices: tensor<?xi32>, %table: tensor<10x8xbf16>) -> tensor<?x8xbf16> {
  %y = train.embedding %indices, %table : (tensor<?xi32>, tensor<10x8xbf16>) -> tensor<?x8xbf16>
  return %y : tensor<?x8xbf16>
}

// CHECK-LABEL: @padding_goes_to_no_row
// CHECK: cf.assert %{{.*}}, "'train.embedding_backward' has an index out of range"
// CHECK: %[[NO_ROW:.*]] = arith.constant -1 : i64
// CHECK: arith.select %{{.*}}, %[[NO_ROW]]
// CHECK: ordered.scatter add ins(%{{.*}} : tensor<6xi64>, tensor<6x8xf32>)
func.func @padding_goes_to_no_row(%indices: tensor<2x3xi64>, %table: tensor<10x8xf32>, %dy: tensor<2x3x8xbf16>) -> tensor<10x8xf32> {
  %dw = train.embedding_backward %indices, %table, %dy {padding_index = 2}
      : (tensor<2x3xi64>, tensor<10x8xf32>, tensor<2x3x8xbf16>) -> tensor<10x8xf32>
  return %dw : tensor<10x8xf32>
}

// CHECK-LABEL: @indexed_dimensions_become_rows
// CHECK-COUNT-2: cf.assert %{{.*}}, "'train.index_backward' has an index out of range"
// CHECK: ordered.scatter add ins(%{{.*}} : tensor<6xi64>, tensor<6x1xf32>) outs(%{{.*}} : tensor<20x1xf32>)
func.func @indexed_dimensions_become_rows(%dy: tensor<2x3xf32>, %x: tensor<4x5xf32>, %i: tensor<2x1xi64>, %j: tensor<3xi64>) -> tensor<4x5xf32> {
  %dx = train.index_backward %dy, %x[%i, %j]
      : (tensor<2x3xf32>, tensor<4x5xf32>, tensor<2x1xi64>, tensor<3xi64>) -> tensor<4x5xf32>
  return %dx : tensor<4x5xf32>
}
