// A plain matmul is cut into the segments of the target that it is compiled for (N10).

// RUN: halfulp-compile %s --emit=linalg | FileCheck %s -DLENGTH=256
// RUN: halfulp-compile %s --emit=linalg --target=sm_80 | FileCheck %s -DLENGTH=4096
// CHECK: ordered.contract {{.*}}segment{{[ =(]+}}[[LENGTH]]

func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
