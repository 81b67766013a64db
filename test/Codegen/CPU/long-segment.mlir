// RUN: not halfulp-compile %s --emit=llvm 2>&1 | FileCheck %s

// The size of its scratch memory would wrap to a few bytes.
func.func @main(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>) -> tensor<2x2xf32> {
  %empty = tensor.empty() : tensor<2x2xf32>
  // CHECK: long-segment.mlir:[[@LINE+1]]:{{.*}}too many for the CPU to pack
  %y = ordered.contract segment 9223372036854775807
      ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%empty : tensor<2x2xf32>)
  return %y : tensor<2x2xf32>
}
