// RUN: halfulp-opt %s --train-lower-autocast | FileCheck %s

!t = tensor<4x4xf32>

// CHECK-LABEL: @operands_are_converted
// CHECK-SAME: -> tensor<4x4xbf16>
// CHECK-NEXT: %[[X:.*]] = train.autocast_operand %arg0 : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK-NEXT: %[[Y:.*]] = train.linear %[[X]], %arg1
// CHECK-NEXT: return %[[Y]]
func.func @operands_are_converted(%x: !t, %w: tensor<4x4xbf16>) -> !t {
  %y = train.autocast to bf16 -> !t {
    %0 = train.linear %x, %w : (!t, tensor<4x4xbf16>) -> !t
    train.yield %0 : !t
  }
  return %y : !t
}

// CHECK-LABEL: @innermost_wins
// CHECK-SAME: -> (tensor<4x4xf32>, tensor<4x4xf16>, tensor<4x4xbf16>)
func.func @innermost_wins(%x: !t) -> (!t, !t, !t) {
  %y:3 = train.autocast to bf16 -> !t, !t, !t {
    %off = train.autocast off -> !t {
      %0 = train.matmul %x, %x : (!t, !t) -> !t
      train.yield %0 : !t
    }
    %half = train.autocast to f16 -> !t {
      %0 = train.matmul %x, %x : (!t, !t) -> !t
      train.yield %0 : !t
    }
    %outer = train.matmul %x, %x : (!t, !t) -> !t
    train.yield %off, %half, %outer : !t, !t, !t
  }
  return %y#0, %y#1, %y#2 : !t, !t, !t
}

// CHECK-LABEL: @f64_and_integers_stay
// CHECK-NEXT: train.matmul %arg0, %arg0 {{.*}} -> tensor<4x4xf64>
// CHECK-NEXT: train.cumsum %arg1 {{.*}} -> tensor<4xi64>
func.func @f64_and_integers_stay(%x: tensor<4x4xf64>, %i: tensor<4xi32>) {
  train.autocast to bf16 policy cuda {
    %0 = train.matmul %x, %x : (tensor<4x4xf64>, tensor<4x4xf64>) -> tensor<4x4xf64>
    %1 = train.cumsum %i along 0 : (tensor<4xi32>) -> tensor<4xi64>
  }
  return
}

// CHECK-LABEL: @edits
func.func @edits(%x: !t, %low: tensor<4x4xbf16>, %half: tensor<4x4xf16>) {
  train.autocast to bf16 edits {tanh = "low", softmax = "f32", add = "promote", matmul = "follow"} {
    // CHECK: train.tanh {{.*}} : (tensor<4x4xbf16>) -> tensor<4x4xbf16>
    %0 = train.tanh %x : (!t) -> !t
    // CHECK: train.softmax {{.*}} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = train.softmax %low along 1 : (tensor<4x4xbf16>) -> tensor<4x4xbf16>
    // CHECK: train.add {{.*}} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = train.add %low, %half : (tensor<4x4xbf16>, tensor<4x4xf16>) -> !t
    // CHECK: train.matmul %arg0, %arg0 {{.*}} -> tensor<4x4xf32>
    %3 = train.matmul %x, %x : (!t, !t) -> tensor<4x4xbf16>
  }
  return
}

// CHECK-LABEL: @running_statistics_stay
// CHECK: train.batch_norm {{.*}} running %arg1, %arg1 {{.*}} (tensor<4x4xbf16>, tensor<4xbf16>, tensor<4xf32>, tensor<4xf32>)
!row = tensor<4xf32>
func.func @running_statistics_stay(%x: !t, %row: !row) {
  train.autocast to bf16 edits {batch_norm = "low"} {
    %0:3 = train.batch_norm %x weight %row running %row, %row frozen : (!t, !row, !row, !row) -> (!t, !row, !row)
  }
  return
}
