// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @widens_and_broadcasts
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK: ^bb0(%[[A:.*]]: bf16, %[[B:.*]]: i32, %{{.*}}: f32):
// CHECK-DAG: %[[WIDE_A:.*]] = arith.extf %[[A]] : bf16 to f32
// CHECK-DAG: %[[WIDE_B:.*]] = arith.sitofp %[[B]] : i32 to f32
// CHECK: arith.subf %[[WIDE_A]], %[[WIDE_B]] : f32
func.func @widens_and_broadcasts(%a: tensor<4x1xbf16>, %b: tensor<8xi32>) -> tensor<4x8xf32> {
  %y = train.sub %a, %b : (tensor<4x1xbf16>, tensor<8xi32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// A kernel must see a constant exponent to multiply instead.
// CHECK-LABEL: @constant_enters_the_body
// CHECK: linalg.generic
// CHECK: %[[THREE:.*]] = arith.constant 3.000000e+00 : f32
// CHECK: math.powf %{{.*}}, %[[THREE]] : f32
func.func @constant_enters_the_body(%x: tensor<4xf32>) -> tensor<4xf32> {
  %three = arith.constant 3.0 : f64
  %y = train.pow %x, %three : (tensor<4xf32>, f64) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @true_is_one
// CHECK: arith.extui %{{.*}} : i1 to i64
// CHECK: arith.cmpi slt
// CHECK: arith.ori
func.func @true_is_one(%a: tensor<4xi1>, %b: tensor<4xi64>) -> tensor<4xi1> {
  %less = train.compare lt %a, %b : (tensor<4xi1>, tensor<4xi64>) -> tensor<4xi1>
  %y = train.add %less, %a : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %y : tensor<4xi1>
}
