// RUN: not halfulp-run %s --function=past_the_table 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: not halfulp-run %s --function=before_the_start 2>&1 | FileCheck %s --check-prefix=START
// RUN: not halfulp-run %s --function=no_such_class 2>&1 | FileCheck %s --check-prefix=CLASS
// RUN: not halfulp-run %s --function=unequal_sizes 2>&1 | FileCheck %s --check-prefix=SIZES

func.func @past_the_table() -> tensor<2x2xf32> {
  %indices = arith.constant dense<[0, 3]> : tensor<2xi64>
  %table = arith.constant dense<1.0> : tensor<3x2xf32>
  // TABLE: checks.mlir:[[@LINE+1]]: 'train.embedding' has an index out of range
  %y = train.embedding %indices, %table : (tensor<2xi64>, tensor<3x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @before_the_start() -> tensor<3xf32> {
  %indices = arith.constant dense<[-3, -4]> : tensor<2xi32>
  %x = arith.constant dense<1.0> : tensor<3xf32>
  %dy = arith.constant dense<1.0> : tensor<2xf32>
  // START: checks.mlir:[[@LINE+1]]: 'train.index_backward' has an index out of range
  %dx = train.index_backward %dy, %x[%indices] : (tensor<2xf32>, tensor<3xf32>, tensor<2xi32>) -> tensor<3xf32>
  return %dx : tensor<3xf32>
}

func.func @no_such_class() -> tensor<f32> {
  %targets = arith.constant dense<[-100, -1]> : tensor<2xi64>
  %x = arith.constant dense<1.0> : tensor<2x3xf32>
  // CLASS: checks.mlir:[[@LINE+1]]: 'train.cross_entropy' has an index out of range
  %y:3 = train.cross_entropy mean %x, %targets : (tensor<2x3xf32>, tensor<2xi64>) -> (tensor<f32>, tensor<2xf32>, tensor<2xf32>)
  return %y#0 : tensor<f32>
}

func.func @unequal_sizes() -> tensor<?xi64> {
  %two = arith.constant 2 : index
  %four = arith.addi %two, %two : index
  %a = train.iota sizes(%two) : tensor<?xi64>
  %b = train.iota sizes(%four) : tensor<?xi64>
  // SIZES: checks.mlir:[[@LINE+1]]: 'train.add' needs equal sizes
  %y = train.add %a, %b : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
  return %y : tensor<?xi64>
}
