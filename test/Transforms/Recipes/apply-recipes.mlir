// RUN: halfulp-opt %s --split-input-file --train-legalize-precision | FileCheck %s

!x = tensor<8x32xf32>
!w = tensor<4x32xf32>
!b = tensor<4xf32>
!y = tensor<8x4xf32>

// Operands are quantized as they arrive, and the bias joins before the one rounding.
// CHECK-LABEL: @forward
// CHECK-DAG: %[[B:.*]] = train.cast %arg2 : tensor<4xf32> to tensor<4xbf16>
// CHECK-DAG: %[[X:.*]]:3 = train.quantize %arg0 rows <e4m3, scale = current> :
// CHECK-DAG: %[[W:.*]]:3 = train.quantize %arg1 rows <e4m3, scale = current> :
// CHECK: %[[P:.*]] = train.quantized_matmul forward(%[[X]]#0, %[[X]]#1), (%[[W]]#0, %[[W]]#1)
// CHECK-NEXT: %[[Y:.*]] = train.add %[[P]], %[[B]] {{.*}} -> tensor<8x4xf32>
// CHECK-NEXT: train.cast %[[Y]] : tensor<8x4xf32> to tensor<8x4xbf16>
func.func @forward(%x: !x, %w: !w, %b: !b) -> !y {
  %y = train.autocast to bf16 recipe <current> -> !y {
    %0 = train.linear %x, %w, %b : (!x, !w, !b) -> !y
    train.yield %0 : !y
  }
  return %y : !y
}

// One op makes both copies of x, and one both of dy. The bias's gradient sums dy itself.
// CHECK-LABEL: @step
// CHECK: %[[X:.*]]:4 = train.quantize %arg0 rows {{.*}} columns
// CHECK: %[[DY:.*]]:4 = train.quantize %arg3 rows {{.*}} columns
// CHECK-NEXT: %[[W:.*]]:2 = train.quantize %arg1 columns
// CHECK-NEXT: train.quantized_matmul input_gradient(%[[DY]]#0, %[[DY]]#1), (%[[W]]#0, %[[W]]#1)
// CHECK-NEXT: train.quantized_matmul weight_gradient(%[[DY]]#2, %[[DY]]#3), (%[[X]]#2, %[[X]]#3)
// CHECK-NEXT: train.linear_backward %arg3, %arg0, %arg1, %arg2 :
func.func @step(%x: !x, %w: !w, %b: !b, %dy: !y) -> (!y, !x, !w, !b) {
  %y = train.linear %x, %w, %b recipe <mxfp8> : (!x, !w, !b) -> !y
  %d:3 = train.gradient of(%y : !y) seeds(%dy : !y) for(%x, %w, %b : !x, !w, !b) -> !x, !w, !b
  return %y, %d#0, %d#1, %d#2 : !y, !x, !w, !b
}

// Queries, keys and values share both copies of their input.
// CHECK-LABEL: @shared
// CHECK: train.quantize %arg0 rows {{.*}} columns
// CHECK-NOT: train.quantize %arg0
func.func @shared(%x: !x, %q: !w, %k: !w) -> (!y, !y, !w, !w) {
  %0 = train.linear %x, %q recipe <mxfp8> : (!x, !w) -> !y
  %1 = train.linear %x, %k recipe <mxfp8> : (!x, !w) -> !y
  %d:2 = train.gradient of(%0, %1 : !y, !y) for(%q, %k : !w, !w) -> !w, !w
  return %0, %1, %d#0, %d#1 : !y, !y, !w, !w
}

// A frozen weight needs no column copy of x or of dy, and nothing of x is saved.
// CHECK-LABEL: @frozen(
// CHECK-SAME: -> tensor<8x4xf32> {
// CHECK-NOT: columns
// CHECK-LABEL: @frozen_backward(%arg0: tensor<4x32xf32> {train.saved = {{[^}]*}}}, %arg1: tensor<8x4xf32>)
// CHECK: train.quantize %arg1 rows <{{[^>]*}}> :
func.func @frozen(%x: !x, %w: !w) -> !y {
  %y = train.linear %x, %w recipe <block> : (!x, !w) -> !y
  train.backward @frozen_backward of(%y : !y) {
  ^bb0(%dy: !y):
    %dx = train.gradient of(%y : !y) seeds(%dy : !y) for(%x : !x) -> !x
    train.yield %dx : !x
  }
  return %y : !y
}

// The weight's row copy is made again, and dy is not quantized.
// CHECK-LABEL: @dequantized_backward
// CHECK-SAME: "an amax, so that backward need not measure it again"
// CHECK-NEXT: %[[W:.*]]:3 = train.quantize %arg0 rows <e4m3, scale = current> amax %arg1
// CHECK-NEXT: %[[WIDE:.*]] = train.dequantize(%[[W]]#0, %[[W]]#1)
// CHECK-NEXT: %[[NARROW:.*]] = train.cast %[[WIDE]] : tensor<4x32xf32> to tensor<4x32xf16>
// CHECK-NOT: train.quantize
// CHECK: train.linear_backward %arg2, %{{.*}}, %[[NARROW]] recipe
func.func @dequantized(%x: !x, %w: !w) -> !y {
  %y = train.autocast to f16 recipe <current, backward_override = dequantized> -> !y {
    %0 = train.linear %x, %w : (!x, !w) -> !y
    train.yield %0 : !y
  }
  train.backward @dequantized_backward of(%y : !y) {
  ^bb0(%dy: !y):
    %dx = train.gradient of(%y : !y) seeds(%dy : !y) for(%x : !x) -> !x
    train.yield %dx : !x
  }
  return %y : !y
}

// A written backward op is treated as a derived one, and its narrow dW is mended (N7).
// CHECK-LABEL: @written
// CHECK: train.quantize %arg1 rows {{.*}} columns
// CHECK: %[[DW:.*]] = train.quantized_matmul weight_gradient
// CHECK: return %{{.*}}, %[[DW]] : tensor<8x4xf32>, tensor<4x32xf32>
func.func @written(%dy: !y, %x: !x, %w: !w) -> (!y, tensor<4x32xbf16>) {
  %y = train.linear %x, %w recipe <mxfp8> : (!x, !w) -> !y
  %d:2 = train.linear_backward %dy, %x, %w recipe <mxfp8> : (!y, !x, !w) -> (!x, tensor<4x32xbf16>)
  return %y, %d#1 : !y, tensor<4x32xbf16>
}

// -----

// Padding would make 30 terms and 31 agree, so the layer's own check stays.
// CHECK-LABEL: @checked
// CHECK: cf.assert %{{.*}}, "'train.linear' needs equal last sizes of the input and the weight"
func.func @checked(%x: tensor<2x?xf32>, %w: tensor<3x?xf32>) -> tensor<2x3xf32> {
  %y = train.linear %x, %w recipe <mxfp8> : (tensor<2x?xf32>, tensor<3x?xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

!a = tensor<5x8xf32>
!b = tensor<2x3x8x4xf32>
!y = tensor<2x3x5x4xf32>

// Each matrix of a batch is a layer of its own, and a repeated factor's gradient is their sum.
// CHECK-LABEL: @batch
// CHECK: train.quantize {{.*}} : (tensor<6x5x8xf32>) -> (tensor<6x5x16xf8E4M3FN>, tensor<6xf32>,
// CHECK: train.quantized_matmul input_gradient{{.*}} -> tensor<6x5x8xf32>
// CHECK: train.sum %{{.*}} over [0, 1] : (tensor<2x3x5x8xf32>) -> tensor<5x8xf32>
// CHECK: train.quantized_matmul weight_gradient{{.*}} transposed {{.*}} -> tensor<6x8x4xf32>
func.func @batch(%a: !a, %b: !b) -> (!y, !a, !b) {
  %y = train.matmul %a, %b recipe <current> : (!a, !b) -> !y
  %d:2 = train.gradient of(%y : !y) for(%a, %b : !a, !b) -> !a, !b
  return %y, %d#0, %d#1 : !y, !a, !b
}

// -----

!t = tensor<?x32xf32>
!q = tensor<?x32xf8E4M3FN>
!s = tensor<?x1xf8E8M0FNU>

// A weight that the program dequantizes itself is an original like any other.
// CHECK-LABEL: @stored_in_fp8
// CHECK: %[[W:.*]] = train.dequantize(%arg2, %arg3) <e4m3, scale = e8m0
// CHECK: train.quantize %[[W]] rows <e4m3, scale = current>
func.func @stored_in_fp8(%dy: tensor<?x?xf32>, %x: !t, %q: !q, %s: !s) -> !t {
  %w = train.dequantize(%q, %s) <e4m3, scale = e8m0, block = 1x32> : (!q, !s) -> !t
  %d:2 = train.linear_backward %dy, %x, %w recipe <current, backward_override = dequantized>
      : (tensor<?x?xf32>, !t, !t) -> (!t, !t)
  return %d#0 : !t
}

// So is an input that it rounds through FP8, and a layer without a recipe may read the same operands.
// CHECK-LABEL: @rounded_input
// CHECK: %[[X:.*]] = train.dequantize
// CHECK-COUNT-2: train.linear_backward %{{.*}}, %[[X]], %arg1
func.func @rounded_input(%x: !t, %w: !t) -> (tensor<?x?xf32>, tensor<?x?xf32>, !t) {
  %copy:2 = train.quantize %x rows <e4m3, scale = e8m0, block = 1x32> : (!t) -> (!q, !s)
  %rounded = train.dequantize(%copy#0, %copy#1) <e4m3, scale = e8m0, block = 1x32> : (!q, !s) -> !t
  %0 = train.linear %rounded, %w recipe <mxfp8, backward_override = high_precision> : (!t, !t) -> tensor<?x?xf32>
  %1 = train.linear %rounded, %w : (!t, !t) -> tensor<?x?xf32>
  %dw = train.gradient of(%0, %1 : tensor<?x?xf32>, tensor<?x?xf32>) for(%w : !t) -> !t
  return %0, %1, %dw : tensor<?x?xf32>, tensor<?x?xf32>, !t
}
