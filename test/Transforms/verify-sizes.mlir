// RUN: halfulp-opt %s --train-verify-sizes --verify-diagnostics
// RUN: not halfulp-compile %s --emit=llvm 2>&1 | FileCheck %s --implicit-check-not=internal

// CHECK: verify-sizes.mlir:[[@LINE+3]]:{{.*}}needs equal sizes
func.func @one_size_is_dynamic(%a: tensor<?x8xf32>, %x: tensor<3xf32>, %c: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{'linalg.matvec' op needs equal sizes for each loop, but has 8 and 3}}
  %y = linalg.matvec ins(%a, %x : tensor<?x8xf32>, tensor<3xf32>) outs(%c : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
