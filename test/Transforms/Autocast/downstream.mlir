// In each function, the result of @product is written as f32 and becomes bf16.

// RUN: halfulp-opt %s --train-lower-autocast | FileCheck %s

!t = tensor<1x1x4x4xf32>

func.func private @product(%x: !t) -> !t {
  %y = train.autocast to bf16 -> !t {
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    train.yield %0 : !t
  }
  return %y : !t
}

// CHECK-LABEL: @promotion
func.func @promotion(%x: !t, %scalar: f64, %rank0: tensor<f32>, %half: tensor<4xf16>, %i: tensor<4xi64>) {
  %y = call @product(%x) : (!t) -> !t
  // CHECK: train.mul {{.*}}, f64) -> tensor<1x1x4x4xbf16>
  %0 = train.mul %y, %scalar : (!t, f64) -> !t
  // CHECK: train.mul {{.*}}, tensor<f32>) -> tensor<1x1x4x4xbf16>
  %1 = train.mul %y, %rank0 : (!t, tensor<f32>) -> !t
  // CHECK: train.mul {{.*}}, tensor<4xi64>) -> tensor<1x1x4x4xbf16>
  %2 = train.mul %y, %i : (!t, tensor<4xi64>) -> !t
  // CHECK: train.mul {{.*}}, tensor<4xf16>) -> tensor<1x1x4x4xf32>
  %3 = train.mul %y, %half : (!t, tensor<4xf16>) -> !t
  // CHECK: train.mul {{.*}}, tensor<1x1x4x4xf32>) -> tensor<1x1x4x4xf32>
  %4 = train.mul %y, %x : (!t, !t) -> !t
  return
}

// CHECK-LABEL: @explicit_types_stay
func.func @explicit_types_stay(%x: !t) {
  %y = call @product(%x) : (!t) -> !t
  // CHECK: train.cast %{{.*}} : tensor<1x1x4x4xbf16> to tensor<1x1x4x4xf32>
  %0 = train.cast %y : !t to !t
  // CHECK: train.sum {{.*}} : (tensor<1x1x4x4xbf16>) -> tensor<f64>
  %1 = train.sum %y over [0, 1, 2, 3] : (!t) -> tensor<f64>
  return
}

// CHECK-LABEL: @norm_follows_its_input
func.func @norm_follows_its_input(%x: !t, %w: tensor<4xf32>) {
  %y = call @product(%x) : (!t) -> !t
  // CHECK: train.layer_norm {{.*}} -> (tensor<1x1x4x4xbf16>, tensor<1x1x4xf32>, tensor<1x1x4xf32>)
  %0:3 = train.layer_norm %y weight %w from 3
      : (!t, tensor<4xf32>) -> (!t, tensor<1x1x4xf32>, tensor<1x1x4xf32>)
  return
}

// CHECK-LABEL: @one_element_type
// CHECK: %[[Y:.*]] = train.matmul
func.func @one_element_type(%x: !t) {
  %y = call @product(%x) : (!t) -> !t
  // CHECK: %[[PART:.*]] = train.autocast_operand %[[Y]] : tensor<1x1x4x4xbf16> to tensor<1x1x4x4xf32>
  // CHECK: train.concat %arg0, %[[PART]]
  %0 = train.concat %x, %y along 0 : (!t, !t) -> tensor<2x1x4x4xf32>
  // CHECK: %[[KEY:.*]] = train.autocast_operand %[[Y]]
  // CHECK: train.attention %arg0, %[[KEY]], %arg0
  %1:2 = train.attention %x, %y, %x {scale = 1.0} : (!t, !t, !t) -> (!t, tensor<1x1x4xf32>)
  return
}

// CHECK-LABEL: @other_dialects_see_no_change
// CHECK: %[[Y:.*]] = train.matmul
// CHECK-NEXT: %[[WIDE:.*]] = train.autocast_operand %[[Y]] : tensor<1x1x4x4xbf16> to tensor<1x1x4x4xf32>
// CHECK-NEXT: tensor.generate
// CHECK: tensor.extract %[[WIDE]]
func.func @other_dialects_see_no_change(%x: !t) -> tensor<4xf32> {
  %y = call @product(%x) : (!t) -> !t
  %0 = tensor.generate {
  ^bb0(%i: index):
    %zero = arith.constant 0 : index
    %element = tensor.extract %y[%zero, %zero, %i, %i] : !t
    tensor.yield %element : f32
  } : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @gradients_follow
// CHECK-SAME: -> tensor<1x1x4x4xbf16>
// CHECK: ^bb0(%{{.*}}: tensor<1x1x4x4xbf16>):
// CHECK-NEXT: train.gradient {{.*}} -> tensor<1x1x4x4xf32>, tensor<1x1x4x4xbf16>
func.func @gradients_follow(%x: !t) -> !t {
  %y = call @product(%x) : (!t) -> !t
  train.backward @backward of(%y : !t) {
  ^bb0(%dy: !t):
    %d:2 = train.gradient of(%y : !t) seeds(%dy : !t) for(%x, %y : !t, !t) -> !t, !t
    train.yield %d#0, %d#1 : !t, !t
  }
  return %y : !t
}

// CHECK-LABEL: @a_cast_like_a_value
// CHECK-SAME: -> (tensor<1x1x4x4xbf16>, tensor<1x1x4x4xbf16>, tensor<1x1x4x4xf32>)
// CHECK: train.cast %arg0 : tensor<1x1x4x4xf32> to tensor<1x1x4x4xbf16>
// CHECK-NEXT: train.autocast_operand %arg0 : tensor<1x1x4x4xf32> to tensor<1x1x4x4xbf16>
// CHECK-NEXT: train.cast %arg0 : tensor<1x1x4x4xf32> to tensor<1x1x4x4xf32>
func.func @a_cast_like_a_value(%x: !t, %rank0: tensor<f32>) -> (!t, !t, tensor<1x1x4x4xf16>) {
  %y = call @product(%x) : (!t) -> !t
  %0 = train.cast_like %x, %y, %rank0 : (!t, !t, tensor<f32>) -> !t
  %1 = train.cast_like %x, %y as_operand : (!t, !t) -> !t
  %2 = train.cast_like %x, %y, %x : (!t, !t, !t) -> tensor<1x1x4x4xf16>
  return %0, %1, %2 : !t, !t, tensor<1x1x4x4xf16>
}
