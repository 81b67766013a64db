// Legalization leaves a function with no train ops as it is, dead code and all.

// RUN: halfulp-opt %s -o %t
// RUN: halfulp-opt %s --train-legalize-precision | diff %t -

func.func @main(%a: tensor<4x4xbf16>, %condition: i1) -> tensor<4x4xbf16> {
  %unused = tensor.empty() : tensor<4xf32>
  cf.cond_br %condition, ^multiply, ^done(%a : tensor<4x4xbf16>)
^multiply:
  %product = linalg.matmul ins(%a, %a : tensor<4x4xbf16>, tensor<4x4xbf16>)
      outs(%a : tensor<4x4xbf16>) -> tensor<4x4xbf16>
  cf.br ^done(%product : tensor<4x4xbf16>)
^done(%result: tensor<4x4xbf16>):
  return %result : tensor<4x4xbf16>
}
