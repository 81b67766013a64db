// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @sizes_come_from_arguments
// CHECK: %[[SIZE:.*]] = tensor.dim %arg0
// CHECK-NOT: linalg.generic
// CHECK: return %[[SIZE]]
func.func @sizes_come_from_arguments(%x: tensor<?x4xf32>) -> index {
  %c1 = arith.constant 1 : index
  %y = train.transpose %x [1, 0] : tensor<?x4xf32> to tensor<4x?xf32>
  %size = tensor.dim %y, %c1 : tensor<4x?xf32>
  return %size : index
}

// CHECK-LABEL: @checks_once
// CHECK: cf.assert %{{.*}}, "'train.add' needs equal sizes where neither is a static 1"
// CHECK-NOT: cf.assert
// CHECK: return
func.func @checks_once(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = train.add %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %y = train.mul %sum, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @keeps_the_declared_type
// CHECK: tensor.cast %{{.*}} : tensor<4xf32> to tensor<?xf32>
func.func @keeps_the_declared_type(%x: tensor<4xf32>) -> tensor<?xf32> {
  %y = train.exp %x : (tensor<4xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @dimension_known_late
// CHECK: tensor.dim %arg0, %arg1
func.func @dimension_known_late(%x: tensor<?x?xf32>, %dimension: index) -> index {
  %size = tensor.dim %x, %dimension : tensor<?x?xf32>
  return %size : index
}

// CHECK-LABEL: @inside_a_loop
// CHECK: %[[SIZE:.*]] = tensor.dim %arg0
// CHECK: scf.for
// CHECK: tensor.empty(%[[SIZE]])
// CHECK: arith.mulf
func.func @inside_a_loop(%x: tensor<?xf32>, %first: index, %end: index, %step: index) -> tensor<?xf32> {
  %factor = train.exp %x : (tensor<?xf32>) -> tensor<?xf32>
  %y = scf.for %i = %first to %end step %step iter_args(%running = %x) -> tensor<?xf32> {
    %next = train.mul %factor, %running : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @a_check_makes_a_size_static
// CHECK: cf.assert
// CHECK: linalg.reduce {{.*}} : tensor<4x8xf32>) outs(%{{.*}} : tensor<4xf32>)
func.func @a_check_makes_a_size_static(%x: tensor<?x8xf32>) -> tensor<4xf32> {
  %y = train.sum %x over [1] : (tensor<?x8xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
