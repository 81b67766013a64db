// RUN: halfulp-opt --train-decompose-ordered %s | mlir-opt | FileCheck %s

// ../Values runs the decompositions, and checks their bits.

// CHECK-LABEL: @a_sum_leaves_no_order_open
// CHECK-NOT: linalg.reduce
// CHECK: scf.for
// CHECK: } -> tensor<4x3x128xf32>
// CHECK: } -> tensor<4x3x64xf32>
// CHECK: } -> tensor<4x1x128xf32>
// CHECK-NOT: linalg.reduce
// CHECK: return
func.func @a_sum_leaves_no_order_open(%x: tensor<4x20000xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = ordered.reduce add along 1 ins(%x : tensor<4x20000xf32>) outs(%y : tensor<4xf32>)
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @a_maximum_has_no_order
// CHECK: linalg.reduce { arith.maximumf }
func.func @a_maximum_has_no_order(%x: tensor<4x8xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = ordered.reduce max along 1 ins(%x : tensor<4x8xf32>) outs(%y : tensor<4xf32>)
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @segments_are_chains
// CHECK: scf.for {{.*}} iter_args(%[[TOTAL:.*]] = %[[ZERO:.*]]) -> (f32)
// CHECK: %[[CHAIN:.*]] = scf.for {{.*}} = %[[ZERO]]) -> (f32)
// CHECK: math.fma
// CHECK: arith.addf %[[TOTAL]], %[[CHAIN]]
func.func @segments_are_chains(%a: tensor<4x?xbf16>, %b: tensor<?x5xbf16>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %0 = ordered.contract segment 256 ins(%a, %b : tensor<4x?xbf16>, tensor<?x5xbf16>) outs(%c : tensor<4x5xf32>)
  return %0 : tensor<4x5xf32>
}

// CHECK-LABEL: @groups_are_checked_first
// CHECK: cf.assert {{.*}} "group sizes are negative or do not add up to the rows"
// CHECK: math.fma
func.func @groups_are_checked_first(%a: tensor<?x3xbf16>, %b: tensor<2x3x5xbf16>, %sizes: tensor<2xi64>, %c: tensor<?x5xf32>) -> tensor<?x5xf32> {
  %0 = ordered.grouped_contract rows(%sizes : tensor<2xi64>) segment 256 ins(%a, %b : tensor<?x3xbf16>, tensor<2x3x5xbf16>) outs(%c : tensor<?x5xf32>)
  return %0 : tensor<?x5xf32>
}
