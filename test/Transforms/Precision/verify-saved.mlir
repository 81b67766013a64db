// No pass can mend this, since the caller passes what the signature names.

// RUN: halfulp-opt %s --train-verify-precision --verify-diagnostics

!t = tensor<4xf32>
func.func @backward(
    %used: !t {train.saved = #train.saved<argument 0, "an argument">},
    // expected-error @+1 {{argument 1 of @backward is saved, but no gradient needs it (N9); remove it}}
    %unused: !t {train.saved = #train.saved<result 1, "a copy">},
    %unused_gradient: !t) -> !t {
  return %used : !t
}
