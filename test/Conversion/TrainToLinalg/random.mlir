// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @compares_the_word_as_unsigned
// CHECK: %[[THRESHOLD:.*]] = arith.constant -1073741824 : i32
// CHECK: arith.cmpi ult, %{{.*}}, %[[THRESHOLD]]
// CHECK: arith.constant 4.000000e+00 : f32
func.func @compares_the_word_as_unsigned(%x: tensor<?x?xf32>, %seed: tensor<i64>) -> tensor<?x?xf32> {
  %y = train.dropout %x seed %seed {probability = 0.75, stream = 1 : i32} : (tensor<?x?xf32>, tensor<i64>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-LABEL: @certain_dropout_still_multiplies
// CHECK: %[[ZERO:.*]] = arith.constant 0.000000e+00 : f32
// CHECK-NEXT: arith.mulf %{{.*}}, %[[ZERO]]
func.func @certain_dropout_still_multiplies(%x: tensor<4xf32>, %seed: tensor<i64>) -> tensor<4xf32> {
  %y = train.dropout %x seed %seed {probability = 1.0, stream = 0 : i32} : (tensor<4xf32>, tensor<i64>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
