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

// CHECK-LABEL: @adds_to_the_old_rows
// CHECK: ordered.scatter add ins(%{{.*}} : tensor<6xi64>, tensor<6x8xf32>) start(%arg0 : tensor<10x8xf32>)
func.func @adds_to_the_old_rows(%x: tensor<10x8xf32>, %i: tensor<6xi64>, %values: tensor<6x8xbf16>) -> tensor<10x8xf32> {
  %y = train.index_add %x[%i], %values : (tensor<10x8xf32>, tensor<6xi64>, tensor<6x8xbf16>) -> tensor<10x8xf32>
  return %y : tensor<10x8xf32>
}

// CHECK-LABEL: @finds_one_winner_a_row_and_only_moves_elements
// CHECK: ordered.scatter max ins(%{{.*}} : tensor<6xi64>, tensor<6x1xi64>) outs(%{{.*}} : tensor<10x1xi64>)
// CHECK-NOT: f32
// CHECK: return
func.func @finds_one_winner_a_row_and_only_moves_elements(%x: tensor<10x8xbf16>, %i: tensor<6xi64>, %values: tensor<6x8xbf16>) -> tensor<10x8xbf16> {
  %y = train.index_put %x[%i], %values : (tensor<10x8xbf16>, tensor<6xi64>, tensor<6x8xbf16>) -> tensor<10x8xbf16>
  return %y : tensor<10x8xbf16>
}

// CHECK-LABEL: @bags_come_from_a_scan_of_their_starts
// CHECK: cf.assert %{{.*}}, "'train.embedding_bag' needs offsets that start at 0
// CHECK: ordered.scatter add ins(%{{.*}} : tensor<2xi64>, tensor<2x1xi64>) outs(%{{.*}} : tensor<6x1xi64>)
// CHECK: ordered.scan
// CHECK: ordered.scatter add ins(%{{.*}} : tensor<6xi64>, tensor<6x8xf32>) outs(%{{.*}} : tensor<2x8xf32>)
func.func @bags_come_from_a_scan_of_their_starts(%i: tensor<6xi64>, %table: tensor<10x8xbf16>, %offsets: tensor<2xi64>) -> tensor<2x8xf32> {
  %y = train.embedding_bag sum %i, %table offsets %offsets : (tensor<6xi64>, tensor<10x8xbf16>, tensor<2xi64>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}
