// RUN: halfulp-opt %s --train-lower-autocast --split-input-file --verify-diagnostics

func.func @unknown_op() {
  // expected-error-re @+1 {{edits the unknown op 'sofmax'; the ops are abs, add, {{.*}}, softmax, }}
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

func.func private @callee() {
  return
}
func.func @call_in_a_region() {
  train.autocast to bf16 {
    // expected-error @+1 {{is in an autocast region; run --train-inline-calls}}
    func.call @callee() : () -> ()
  }
  return
}

// -----

!t = tensor<4x4xf32>
// expected-error @+1 {{the result types of @callee change, but it is still called; run --train-inline-calls}}
func.func private @callee(%x: !t) -> !t {
  %y = train.autocast to bf16 -> !t {
    %0 = train.matmul %x, %x : (!t, !t) -> !t
    train.yield %0 : !t
  }
  return %y : !t
}
func.func @caller(%x: !t) -> !t {
  %y = call @callee(%x) : (!t) -> !t
  return %y : !t
}
