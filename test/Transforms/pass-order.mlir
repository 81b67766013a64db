// A pass that would change the meaning of what an earlier one lowers refuses it.

// RUN: not halfulp-opt %s --train-differentiate 2>&1 | FileCheck %s --check-prefix=AUTOCAST
// RUN: not halfulp-opt %s --train-fix-output-types 2>&1 | FileCheck %s --check-prefix=AUTOCAST
// AUTOCAST: error: 'train.autocast' op {{.*}} run --train-lower-autocast

// RUN: halfulp-opt %s --train-lower-autocast -o %t
// RUN: not halfulp-opt %t --train-upcast-accumulators 2>&1 | FileCheck %s
// RUN: not halfulp-opt %t --train-insert-downcasts 2>&1 | FileCheck %s
// RUN: not halfulp-opt %t --train-select-saved-operands 2>&1 | FileCheck %s
// CHECK: error: 'train.gradient' op {{.*}} run --train-differentiate

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  train.autocast to bf16 {}
  %dx = train.gradient of(%x : tensor<f32>) for(%x : tensor<f32>) -> tensor<f32>
  return %dx : tensor<f32>
}
