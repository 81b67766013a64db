// Each pass works alone on a module with calls. Those that have no work leave the calls.

// RUN: split-file %s %t
// RUN: halfulp-opt %t/forward.mlir --train-differentiate --train-fix-output-types --train-lower-autocast \
// RUN:   --train-upcast-accumulators --train-insert-downcasts --train-select-saved-operands --train-verify-precision \
// RUN:   | FileCheck %s --check-prefix=FORWARD
// RUN: halfulp-opt %t/autocast.mlir --train-lower-autocast | FileCheck %s --check-prefix=AUTOCAST
// RUN: halfulp-opt %t/gradient.mlir --train-differentiate | FileCheck %s --check-prefix=GRADIENT
// RUN: halfulp-opt %t/refused.mlir --train-fix-output-types --split-input-file --verify-diagnostics

//--- forward.mlir
// FORWARD: func.func private @total(%arg0: tensor<4xbf16>) -> tensor<bf16>
// FORWARD-NEXT: train.sum {{.*}} -> tensor<f32>
// FORWARD: call @total
func.func private @total(%x: tensor<4xbf16>) -> tensor<bf16> {
  %y = train.sum %x over [0] : (tensor<4xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}
func.func @main(%x: tensor<4xbf16>) -> tensor<bf16> {
  %y = call @total(%x) : (tensor<4xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}

//--- autocast.mlir
// AUTOCAST: func.func @main{{.*}} -> (tensor<4x4xf16>, tensor<4x4xf32>)
!t = tensor<4x4xf32>
func.func private @square(%x: !t) -> !t {
  %y = train.matmul %x, %x : (!t, !t) -> !t
  return %y : !t
}
func.func @main(%x: !t) -> (!t, !t) {
  %inside = train.autocast to f16 -> !t {
    %0 = func.call @square(%x) : (!t) -> !t
    train.yield %0 : !t
  }
  %outside = call @square(%x) : (!t) -> !t
  return %inside, %outside : !t, !t
}

//--- gradient.mlir
// GRADIENT: func.func @main
// GRADIENT: train.softmax_backward
!t = tensor<4xf32>
func.func private @probabilities(%x: !t) -> !t {
  %y = train.softmax %x along 0 : (!t) -> !t
  return %y : !t
}
func.func @main(%x: !t) -> !t {
  %y = call @probabilities(%x) : (!t) -> !t
  %dx = train.gradient of(%y : !t) for(%x : !t) -> !t
  return %dx : !t
}

//--- refused.mlir
!t = tensor<4xf32>
func.func @recursive(%x: !t) -> !t {
  %dx = train.softmax_backward %x, %x, %x along 0 : (!t, !t, !t) -> !t
  // expected-error @+1 {{the call to @recursive is recursive, which is not supported; unroll it}}
  %next = call @recursive(%dx) : (!t) -> !t
  return %next : !t
}

// -----

!t = tensor<4xf32>
func.func private @step(%x: !t) -> !t {
  // expected-error @+1 {{'train.softmax_backward' op is under control flow in 'scf.for'}}
  %dx = train.softmax_backward %x, %x, %x along 0 : (!t, !t, !t) -> !t
  return %dx : !t
}
func.func @called_in_a_loop(%x: !t, %n: index) {
  scf.for %i = %n to %n step %n {
    %dx = func.call @step(%x) : (!t) -> !t
  }
  return
}
