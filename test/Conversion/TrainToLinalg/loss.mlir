// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @reads_one_logit_a_row
// CHECK: cf.assert %{{.*}}, "'train.cross_entropy' has an index out of range"
// CHECK: tensor.extract %arg0
// CHECK: math.log
// CHECK: } -> tensor<?xf32>
// CHECK: linalg.reduce { arith.addi {{.*}} ins(%{{.*}} : tensor<?xi64>)
// CHECK: arith.divf
func.func @reads_one_logit_a_row(%x: tensor<?x10xbf16>, %t: tensor<?xi64>) -> tensor<f32> {
  %loss, %maximum, %total = train.cross_entropy mean %x, %t
      : (tensor<?x10xbf16>, tensor<?xi64>) -> (tensor<f32>, tensor<?xf32>, tensor<?xf32>)
  return %loss : tensor<f32>
}

// CHECK-LABEL: @backward_checks_each_target_once
// CHECK: cf.assert %{{.*}}, "'train.cross_entropy_backward' has an index out of range"
// CHECK: } -> tensor<4xi64>
// CHECK-NOT: cf.assert
// CHECK: } -> tensor<4x10xf32>
func.func @backward_checks_each_target_once(%dy: tensor<f32>, %x: tensor<4x10xbf16>, %t: tensor<4xi32>, %s: tensor<4xf32>) -> tensor<4x10xf32> {
  %dx = train.cross_entropy_backward sum %dy, %x, %t, %s, %s
      : (tensor<f32>, tensor<4x10xbf16>, tensor<4xi32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4x10xf32>
  return %dx : tensor<4x10xf32>
}

// CHECK-LABEL: @divides_the_wide_sum
// CHECK: arith.subf
// CHECK: arith.mulf
// CHECK: linalg.reduce { arith.addf {{.*}} ins(%{{.*}} : tensor<4x10xf32>)
// CHECK: %[[N:.*]] = arith.constant 4.000000e+01 : f32
// CHECK: arith.divf %{{.*}}, %[[N]]
func.func @divides_the_wide_sum(%x: tensor<4x10xbf16>, %t: tensor<10xbf16>) -> tensor<f32> {
  %loss = train.mse_loss mean %x, %t : (tensor<4x10xbf16>, tensor<10xbf16>) -> tensor<f32>
  return %loss : tensor<f32>
}
