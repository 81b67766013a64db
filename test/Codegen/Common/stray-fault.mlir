// RUN: halfulp-run %s | FileCheck %s

// The attribute that numbers a check does not make an op one.
// CHECK: 1.5 1.5
func.func @main() -> tensor<2xf32> {
  %value = arith.constant {halfulp.fault = 1 : i32} 1.5 : f32
  %y = tensor.splat %value : tensor<2xf32>
  return %y : tensor<2xf32>
}
