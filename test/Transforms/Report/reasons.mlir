// Casts look alike in the legal module, and the report still knows why each is there.

// RUN: halfulp-compile %s --report | FileCheck %s

!t = tensor<4x4xf32>
!h = tensor<4x4xbf16>

func.func @autocast(%x: !t) -> !t {
  %y = train.autocast to f16 policy cuda recast_outputs -> !t {
    // CHECK:      reasons.mlir:[[@LINE+5]]
    // CHECK-NEXT:   rounds f32 to f16: autocast converts an operand of matmul, whose class is low{{$}}
    // CHECK-NEXT:   matmul: f16 operands, f32 accumulator, f16 result
    // CHECK-NEXT:   rounds f32 to f16: the result of matmul
    // CHECK-NEXT:   widens f16 to f32: recast_outputs widens the rounded result of matmul
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    // CHECK:      reasons.mlir:[[@LINE+2]]
    // CHECK-NEXT:   rounds f32 to bf16: a cast that the user wrote
    %1 = train.cast %0 : !t to !h
    // CHECK:      reasons.mlir:[[@LINE+3]]
    // CHECK-NEXT:   widens bf16 to f32: autocast converts an operand of exp, whose class is f32
    // CHECK-NEXT:   exp: f32 operands, f32 result
    %2 = train.exp %1 : (!h) -> !t
    train.yield %2 : !t
  }
  return %y : !t
}

func.func @user_rounds_a_wide_result(%x: !t, %n: tensor<4xi32>) -> (!h, tensor<4xf32>) {
  // CHECK:      reasons.mlir:[[@LINE+2]]
  // CHECK-NEXT:   matmul: f32 operands, f32 accumulator, f32 result
  %0 = train.matmul %x, %x : (!t, !t) -> !t
  // CHECK:      rounds f32 to bf16: a cast that the user wrote
  %1 = train.cast %0 : !t to !h
  // CHECK:      rounds i32 to f32: a cast that the user wrote
  %2 = train.cast %n : tensor<4xi32> to tensor<4xf32>
  return %1, %2 : !h, tensor<4xf32>
}

!q = tensor<1x1x4x8xbf16>
func.func @attention(%q: !q) -> !q {
  // CHECK:      reasons.mlir:[[@LINE+6]]
  // CHECK-NEXT:   attention: bf16 operands, f32 accumulator, bf16 result
  // CHECK-NEXT:   rounds f32 to bf16: attention rounds its weights to multiply them
  // CHECK:        rounds f32 to bf16: attention_backward rounds its weights to multiply them
  // CHECK-NEXT:   rounds f32 to bf16: attention_backward rounds its gradients of the scores to multiply them
  // CHECK:        rounds f32 to bf16: a gradient takes the type of its value
  %y, %lse = train.attention %q, %q, %q {scale = 1.0 : f64} : (!q, !q, !q) -> (!q, tensor<1x1x4xf32>)
  %dq = train.gradient of(%y : !q) for(%q : !q) -> !q
  return %dq : !q
}

func.func @plain_linalg(%a: !h, %start: !h) -> !h {
  // CHECK:      reasons.mlir:[[@LINE+3]]
  // CHECK:        matmul: bf16 operands, f32 accumulator, f32 result
  // CHECK:        rounds f32 to bf16: the result of a sum
  %y = linalg.matmul ins(%a, %a : !h, !h) outs(%start : !h) -> !h
  return %y : !h
}

// CHECK:      ~model.py:7 in layers.*.mlp
// CHECK-NEXT:   tanh: f32 operands, f32 result (2 times)
func.func @repeated_layers(%x: !t) -> !t {
  %0 = train.tanh %x : (!t) -> !t loc(fused<{module = "layers.0.mlp"}>["~model.py":7:0])
  %1 = train.tanh %0 : (!t) -> !t loc(fused<{module = "layers.1.mlp"}>["~model.py":7:0])
  return %1 : !t
}
