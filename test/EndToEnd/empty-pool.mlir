// RUN: halfulp-opt %s --halfulp-to-cpu | FileCheck %s

// One input and no outputs make windows of no taps.
// CHECK: llvm.func
func.func @main(%x: tensor<2x1xf32>) -> tensor<2x0xf32> {
  %y = train.adaptive_average_pool %x to [0] : (tensor<2x1xf32>) -> tensor<2x0xf32>
  return %y : tensor<2x0xf32>
}
