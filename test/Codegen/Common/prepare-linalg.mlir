// RUN: halfulp-opt %s --split-input-file --train-prepare-linalg | FileCheck %s

// A named op becomes a generic whose destination is empty.
// CHECK-LABEL: @named
// CHECK:      %[[EMPTY:.*]] = tensor.empty() : tensor<4xf32>
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0, %arg0 : {{.*}}) outs(%[[EMPTY]]
func.func @named(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.add ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// The loops become the result's dimensions, and linalg.index follows them.
// CHECK-DAG: #[[SWAP:.*]] = affine_map<(d0, d1) -> (d1, d0)>
// CHECK-DAG: #[[SAME:.*]] = affine_map<(d0, d1) -> (d0, d1)>
// CHECK-LABEL: @permuted_output
// CHECK: linalg.generic {indexing_maps = [#[[SWAP]], #[[SAME]]]
// CHECK:   linalg.index 1
func.func @permuted_output(%x: tensor<2x3xindex>, %init: tensor<3x2xindex>) -> tensor<3x2xindex> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<2x3xindex>) outs(%init : tensor<3x2xindex>) {
  ^bb0(%element: index, %unused: index):
    %i = linalg.index 0 : index
    %sum = arith.addi %element, %i : index
    linalg.yield %sum : index
  } -> tensor<3x2xindex>
  return %y : tensor<3x2xindex>
}

// -----

// Sizes that must agree are checked, and a result's size comes from an argument.
// CHECK-LABEL: @dynamic
// CHECK-DAG: %[[X:.*]] = tensor.dim %arg0
// CHECK-DAG: %[[Y:.*]] = tensor.dim %arg1
// CHECK:     %[[SAME:.*]] = arith.cmpi eq, %[[X]], %[[Y]]
// CHECK:     cf.assert %[[SAME]], "{{.*}}prepare-linalg.mlir:{{[0-9]+}}: 'linalg.generic' needs equal sizes for each loop"
// CHECK:     return %[[X]]
func.func @dynamic(%x: tensor<?xf32>, %y: tensor<?xf32>) -> index {
  %z = linalg.add ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %first = arith.constant 0 : index
  %size = tensor.dim %z, %first : tensor<?xf32>
  return %size : index
}
