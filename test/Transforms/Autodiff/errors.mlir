// RUN: halfulp-opt %s --train-differentiate --train-select-saved-operands --split-input-file --verify-diagnostics

!t = tensor<4xf32>
func.func @no_rule(%x: !t) -> !t {
  // expected-error @+1 {{'math.atan' op has no gradient rule}}
  %y = math.atan %x : !t
  %dx = train.gradient of(%y : !t) for(%x : !t) -> !t
  return %dx : !t
}

// -----

!t = tensor<4xf32>
func.func @captured(%x: !t) -> !t {
  // expected-error @+1 {{'tensor.generate' op has no gradient rule}}
  %y = tensor.generate {
  ^bb0(%i: index):
    %element = tensor.extract %x[%i] : !t
    tensor.yield %element : f32
  } : !t
  %dx = train.gradient of(%y : !t) for(%x : !t) -> !t
  return %dx : !t
}

// -----

!t = tensor<f32>
func.func @scalar(%x: !t) -> !t {
  %scalar = tensor.extract %x[] : !t
  // expected-error @+1 {{'train.mul' op has no gradient for a scalar operand; give it a tensor of rank 0}}
  %y = train.mul %x, %scalar : (!t, f32) -> !t
  %dx = train.gradient of(%y : !t) for(%x : !t) -> !t
  return %dx : !t
}

// -----

!t = tensor<4xf32>
func.func @statistic(%x: !t) -> !t {
  // expected-error @+1 {{'train.layer_norm' op has a gradient for its first result only}}
  %y, %mean, %rstd = train.layer_norm %x from 0 : (!t) -> (!t, tensor<f32>, tensor<f32>)
  %dx = train.gradient of(%rstd : tensor<f32>) for(%x : !t) -> !t
  return %dx : !t
}

// -----

!t = tensor<1x1x4x4xf32>
func.func @mask(%x: !t, %mask: !t) -> !t {
  // expected-error @+1 {{'train.attention' op has no gradient for its mask}}
  %y, %lse = train.attention %x, %x, %x mask %mask {scale = 1.0}
      : (!t, !t, !t, !t) -> (!t, tensor<1x1x4xf32>)
  %dmask = train.gradient of(%y : !t) for(%mask : !t) -> !t
  return %dmask : !t
}

// -----

func.func @taken(%x: tensor<f32>) {
  // expected-error @+1 {{cannot become @taken, which exists; choose another name}}
  train.backward @taken of(%x : tensor<f32>) {
  ^bb0(%dx: tensor<f32>):
  }
  return
}

// -----

func.func @called(%x: tensor<f32>) {
  // expected-error @+1 {{needs a function of one block that nothing calls}}
  train.backward @backward of(%x : tensor<f32>) {
  ^bb0(%dx: tensor<f32>):
  }
  return
}
func.func @caller(%x: tensor<f32>) {
  call @called(%x) : (tensor<f32>) -> ()
  return
}

// -----

func.func @across_blocks(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error@+1 {{is under control flow in 'func.func'}}
  %y = train.exp %x : (tensor<2xf32>) -> tensor<2xf32>
  cf.br ^later
^later:
  %dx = train.gradient of(%y : tensor<2xf32>) for(%x : tensor<2xf32>) -> tensor<2xf32>
  return %dx : tensor<2xf32>
}

// -----

// Outside a function, values may depend on each other in a circle.
// expected-error@+1 {{must be in a function}}
%a = train.neg %b : (tensor<2xf32>) -> tensor<2xf32>
%b = train.neg %a : (tensor<2xf32>) -> tensor<2xf32>
%db = train.gradient of(%a : tensor<2xf32>) for(%b : tensor<2xf32>) -> tensor<2xf32>

// -----

!x = tensor<2x4xf32>
!c = tensor<4xf32>
func.func @frozen_statistics(%x: !x, %running: !c) -> !c {
  // expected-error @+1 {{has no gradient for its running statistics}}
  %y:3 = train.batch_norm %x running %running, %running frozen : (!x, !c, !c) -> (!x, !c, !c)
  %d = train.gradient of(%y#0 : !x) for(%running : !c) -> !c
  return %d : !c
}

// -----

func.func @never_ended() {
  // expected-error @+1 {{has no train.end_checkpoint after it}}
  train.checkpoint
  return
}

// -----

func.func @never_started() {
  // expected-error @+1 {{has no train.checkpoint before it}}
  train.end_checkpoint
  return
}
