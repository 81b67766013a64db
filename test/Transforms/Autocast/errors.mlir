// RUN: halfulp-opt %s --train-lower-autocast --split-input-file --verify-diagnostics

func.func @unknown_op() {
  // expected-error-re @+1 {{edits the unknown op 'sofmax'; the ops are abs, {{.*}}, softmax, }}
  train.autocast to bf16 edits {sofmax = "f32"} {}
  return
}

// -----

func.func @unknown_class() {
  // expected-error @+1 {{gives 'softmax' the unknown class "high"; the classes are "low", "f32", "promote" and "follow"}}
  train.autocast to bf16 edits {softmax = "high"} {}
  return
}

// -----

func.func @class_that_is_no_text() {
  // expected-error @+1 {{gives 'softmax' the unknown class f32; the classes are}}
  train.autocast to bf16 edits {softmax = f32} {}
  return
}

// -----

func.func @backward_op() {
  // expected-error @+1 {{edits 'linear_backward', which has the class of 'linear'; edit that}}
  train.autocast to bf16 edits {linear_backward = "f32"} {}
  return
}

// -----

func.func @op_that_names_its_type() {
  // expected-error @+1 {{edits the unknown op 'cast'}}
  train.autocast off edits {cast = "low"} {}
  return
}

// -----

!t = tensor<4x4xf32>
// expected-error @+1 {{the result types of @callee change (N5, N7), but it is used as a value}}
func.func private @callee(%x: !t) -> !t {
  %y = train.autocast to bf16 -> !t {
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    train.yield %0 : !t
  }
  return %y : !t
}
func.func @caller(%x: !t) -> !t {
  %callee = constant @callee : (!t) -> !t
  %y = call_indirect %callee(%x) : (!t) -> !t
  return %y : !t
}
