// RUN: halfulp-opt %s %{prepare} --train-fuse-kernels | FileCheck %s --check-prefix=FUSED
// RUN: halfulp-opt %s %{prepare} --train-fuse-kernels=fuse=false | FileCheck %s --check-prefix=APART
// RUN: not halfulp-opt %s --train-legalize-precision --train-emit-cpu-kernels 2>&1 | FileCheck %s --check-prefix=EARLY

// FUSED-COUNT-1: call @
// FUSED-NOT:     call @
// APART-COUNT-3: call @
// APART-NOT:     call @
// EARLY: unfused.mlir:[[@LINE+1]]:1: error: {{.*}} after --train-fuse-kernels and --train-plan-buffers
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = train.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  %1 = train.neg %0 : (tensor<4xf32>) -> tensor<4xf32>
  %2 = train.mul %0, %1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}
