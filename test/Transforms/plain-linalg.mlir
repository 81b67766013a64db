// Legalization leaves a sound function with no train ops as it is, dead code and all.

// RUN: halfulp-opt %s -o %t
// RUN: halfulp-opt %s --train-legalize-precision | diff %t -

func.func @main(%a: tensor<4x4xf32>, %condition: i1) -> tensor<4x4xf32> {
  %unused = tensor.empty() : tensor<4xf32>
  cf.cond_br %condition, ^multiply, ^done(%a : tensor<4x4xf32>)
^multiply:
  %product = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>)
      outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  cf.br ^done(%product : tensor<4x4xf32>)
^done(%result: tensor<4x4xf32>):
  return %result : tensor<4x4xf32>
}
