// RUN: halfulp-opt %s --split-input-file --verify-diagnostics --train-lower-autocast | FileCheck %s

!t = tensor<4x4xf32>
!wide = tensor<4x4xf64>

// CHECK-LABEL: @which_layers
func.func @which_layers(%x: !t, %w: !t, %wide: !wide) {
  train.autocast to bf16 recipe <mxfp8> {
    // CHECK: train.linear {{.*}} recipe <mxfp8> save_original_input :
    %0 = train.linear %x, %w save_original_input : (!t, !t) -> !t
    %turned = train.transpose %w [1, 0] : !t to !t
    // CHECK: train.matmul {{.*}} recipe <mxfp8> :
    %1 = train.matmul %0, %turned : (!t, !t) -> !t
    // CHECK: train.linear {{.*}} recipe <block> :
    %2 = train.linear %x, %w recipe <block> : (!t, !t) -> !t
    // A product of activations is no layer.
    // CHECK: train.matmul %{{[0-9]+}}, %{{[0-9]+}} :
    %3 = train.matmul %0, %1 : (!t, !t) -> !t
    // CHECK: train.linear %{{[0-9]+}}, %{{[0-9]+}} :
    // expected-warning @+1 {{this layer's weight is computed, so the region's recipe does not quantize it}}
    %4 = train.linear %x, %3 : (!t, !t) -> !t
    // CHECK: train.linear %arg2, %arg2 :
    // expected-warning @+1 {{f64 is never narrowed (N5), so the region's recipe does not quantize this layer}}
    %5 = train.linear %wide, %wide : (!wide, !wide) -> !wide
    %narrow = train.cast %w : !t to tensor<4x4xbf16>
    // CHECK: train.matmul %{{[0-9]+}}, %{{[0-9]+}} :
    // expected-warning @+1 {{this layer's weight is computed}}
    %6 = train.matmul %x, %narrow : (!t, tensor<4x4xbf16>) -> !t
    train.autocast off {
      // CHECK: train.linear %arg0, %arg1 :
      %7 = train.linear %x, %w : (!t, !t) -> !t
      // A region that names no recipe has that of the nearest one that does.
      train.autocast to f16 {
        // CHECK: train.linear {{.*}} recipe <mxfp8> : (tensor<4x4xf16>
        %8 = train.linear %x, %w : (!t, !t) -> !t
      }
    }
  }
  return
}

// CHECK-LABEL: @states
func.func @states(%x: !t, %w: !t) {
  train.autocast to bf16 recipe <delayed> {
    // CHECK: state "layer1"
    %0 = train.linear %x, %w : (!t, !t) -> !t
    // CHECK: state "layer0"
    %1 = train.linear %x, %w state "layer0" : (!t, !t) -> !t
    // CHECK: state "layer2"
    %2 = train.linear %x, %w : (!t, !t) -> !t
  }
  return
}

// -----

!t = tensor<4x4xf32>
func.func @whose_state(%x: !t) {
  train.autocast to bf16 recipe <delayed> {
    // expected-error @+1 {{needs a name for its delayed scales}}
    %d:2 = train.linear_backward %x, %x, %x : (!t, !t, !t) -> (!t, !t)
  }
  return
}

// -----

func.func @off() {
  // expected-error @+1 {{has a recipe, but turns autocast off}}
  train.autocast off recipe <current> {}
  return
}
