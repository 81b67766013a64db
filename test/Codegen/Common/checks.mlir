// RUN: halfulp-opt %s %{prepare} | FileCheck %s --implicit-check-not='needs equal'

// Each pair of sizes is compared once, in the name of the op that the user wrote.
// CHECK: checks.mlir:[[@LINE+3]]: 'train.add' needs equal
// CHECK: checks.mlir:[[@LINE+3]]: 'train.mul' needs equal
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>, %z: tensor<?xf32>) -> tensor<?xf32> {
  %sum = train.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %product = train.mul %z, %sum : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %product : tensor<?xf32>
}
