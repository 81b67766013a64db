// RUN: halfulp-opt %s --train-inline-calls --split-input-file --verify-diagnostics | FileCheck %s

!t = tensor<4xf32>

// CHECK-NOT: @inner
func.func private @inner(%x: !t) -> !t {
  %y = train.tanh %x : (!t) -> !t
  return %y : !t
}

// CHECK-LABEL: func.func @public_callee_stays
func.func @public_callee_stays(%x: !t) -> !t {
  %y = call @inner(%x) : (!t) -> !t
  return %y : !t
}

// CHECK-LABEL: func.func @nested_calls
// CHECK-NEXT: train.autocast
// CHECK-NEXT: %[[Y:.*]] = train.tanh %arg0
// CHECK-NEXT: train.yield %[[Y]]
func.func @nested_calls(%x: !t) -> !t {
  %y = train.autocast to bf16 -> !t {
    %0 = func.call @public_callee_stays(%x) : (!t) -> !t
    train.yield %0 : !t
  }
  return %y : !t
}

// -----

func.func private @widen(%x: bf16) -> f32 {
  %y = arith.extf %x fastmath<contract> : bf16 to f32
  return %y : f32
}

// CHECK-LABEL: @nothing_folds
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: arith.extf
func.func @nothing_folds(%x: f32) -> f32 {
  %narrow = arith.truncf %x fastmath<contract> : f32 to bf16
  %y = call @widen(%narrow) : (bf16) -> f32
  return %y : f32
}

// -----

func.func @even() {
  call @odd() : () -> ()
  return
}
func.func @odd() {
  // expected-error @+1 {{the call to @even is recursive}}
  call @even() : () -> ()
  return
}

// -----

func.func @under_a_branch(%x: tensor<4xf32>, %condition: i1) {
  scf.if %condition {
    // expected-error @+1 {{'train.tanh' op is under control flow in 'scf.if'}}
    %y = train.tanh %x : (tensor<4xf32>) -> tensor<4xf32>
  }
  return
}

// -----

func.func @two_blocks(%x: tensor<4xf32>) {
  cf.br ^next
^next:
  // expected-error @+1 {{'train.tanh' op is under control flow in 'func.func'}}
  %y = train.tanh %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @forward(%x: tensor<f32>) {
  train.backward @backward of(%x : tensor<f32>) {
  ^bb0(%dx: tensor<f32>):
  }
  return
}
func.func @caller(%x: tensor<f32>) {
  // expected-error @+1 {{cannot call @forward, which has a train.backward}}
  call @forward(%x) : (tensor<f32>) -> ()
  return
}
