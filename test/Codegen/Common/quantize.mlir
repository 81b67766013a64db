// RUN: halfulp-opt %s --split-input-file %{prepare} --train-fuse-kernels | FileCheck %s --implicit-check-not='call @'

// Only a norm's statistics take memory before its copies do.
// CHECK-LABEL: @norm
// CHECK: call @rows_0({{.*}}) -> (tensor<?xf32>, tensor<?xf32>)
// CHECK: call @quantize_1({{.*}}) -> (tensor<?x64xf8E4M3FN>, tensor<?x2xf8E8M0FNU>, tensor<64x?xf8E4M3FN>, tensor<64x?xf8E8M0FNU>)
!x = tensor<?x64xbf16>
func.func @norm(%x: !x, %w: tensor<64xf32>) -> (tensor<?x64xf8E4M3FN>, tensor<64x?xf8E4M3FN>) {
  %y:3 = train.layer_norm %x weight %w from 1 : (!x, tensor<64xf32>) -> (!x, tensor<?xf32>, tensor<?xf32>)
  %q:4 = train.quantize %y#0 rows <e4m3, scale = e8m0, block = 1x32> columns <e4m3, scale = e8m0, block = 1x32>
      : (!x) -> (tensor<?x64xf8E4M3FN>, tensor<?x2xf8E8M0FNU>, tensor<64x?xf8E4M3FN>, tensor<64x?xf8E8M0FNU>)
  return %q#0, %q#2 : tensor<?x64xf8E4M3FN>, tensor<64x?xf8E4M3FN>
}

// -----

// A rule that needs the amax first has the norm's kernel find each row's.
// CHECK-LABEL: @amax_first
// CHECK: call @rows_0({{.*}}) -> (tensor<8x64xbf16>, tensor<8xi32>)
// CHECK: call @rows_1({{.*}}) -> (tensor<f32>, tensor<f32>)
// CHECK: call @quantize_2({{.*}}) -> tensor<8x64xf8E4M3FN>
!x = tensor<8x64xbf16>
func.func @amax_first(%x: !x) -> (tensor<8x64xf8E4M3FN>, tensor<f32>) {
  %y:3 = train.layer_norm %x from 1 : (!x) -> (!x, tensor<8xf32>, tensor<8xf32>)
  %q:3 = train.quantize %y#0 rows <e4m3, scale = current> : (!x) -> (tensor<8x64xf8E4M3FN>, tensor<f32>, tensor<f32>)
  return %q#0, %q#1 : tensor<8x64xf8E4M3FN>, tensor<f32>
}

// -----

// A residual and a GELU of primitives, with all their roundings and across a
// reshape. Delayed scaling measures in the same pass.
// CHECK-LABEL: @primitives
// CHECK: call @quantize_0({{.*}}) -> (tensor<8x64xf8E4M3FN>, tensor<f32>)
!x = tensor<2x4x64xbf16>
func.func @primitives(%a: !x, %b: !x, %half: f32, %one: f32, %s: tensor<f32>) -> (tensor<8x64xf8E4M3FN>, tensor<f32>) {
  %x = train.add %a, %b : (!x, !x) -> !x
  %square = train.mul %x, %x : (!x, !x) -> !x
  %cube = train.mul %square, %x : (!x, !x) -> !x
  %inner = train.add %x, %cube : (!x, !x) -> !x
  %tanh = train.tanh %inner : (!x) -> !x
  %gate = train.add %tanh, %one : (!x, f32) -> !x
  %halved = train.mul %x, %half : (!x, f32) -> !x
  %y = train.mul %halved, %gate : (!x, !x) -> !x
  %matrix = train.reshape %y : !x to tensor<8x64xbf16>
  %q:3 = train.quantize %matrix rows <e4m3, scale = delayed> scale %s
      : (tensor<8x64xbf16>, tensor<f32>) -> (tensor<8x64xf8E4M3FN>, tensor<f32>, tensor<f32>)
  return %q#0, %q#2 : tensor<8x64xf8E4M3FN>, tensor<f32>
}

// -----

// A product is kept in its rounding, not in f32. The GELU after it is not kept.
// CHECK-LABEL: @after_a_product
// CHECK: call @contract_0({{.*}}) -> tensor<32x32xbf16>
// CHECK: call @quantize_1
// CHECK: func.func private @quantize_1
// CHECK: math.erf
!x = tensor<32x32xbf16>
func.func @after_a_product(%x: !x, %w: !x, %b: tensor<32xbf16>) -> tensor<32x32xf8E4M3FN> {
  %h = train.linear %x, %w, %b : (!x, !x, tensor<32xbf16>) -> !x
  %y = train.gelu %h : (!x) -> !x
  %q:2 = train.quantize %y rows <e4m3, scale = e8m0, block = 1x32> : (!x) -> (tensor<32x32xf8E4M3FN>, tensor<32x1xf8E8M0FNU>)
  return %q#0 : tensor<32x32xf8E4M3FN>
}

// -----

// So is a sum.
// CHECK-LABEL: @after_a_sum
// CHECK: call @reduce_0({{.*}}) -> tensor<8x32xbf16>
// CHECK: call @quantize_1
!x = tensor<8x32xbf16>
func.func @after_a_sum(%x: tensor<8x3x32xbf16>) -> tensor<8x32xf8E4M3FN> {
  %y = train.sum %x over [1] : (tensor<8x3x32xbf16>) -> !x
  %q:2 = train.quantize %y rows <e4m3, scale = e8m0, block = 1x32> : (!x) -> (tensor<8x32xf8E4M3FN>, tensor<8x1xf8E8M0FNU>)
  return %q#0 : tensor<8x32xf8E4M3FN>
}

// -----

// CHECK-LABEL: @loss_gradient
// CHECK: call @elementwise_0({{.*}}) -> tensor<f32>
// CHECK: call @quantize_1
!x = tensor<8x64xbf16>
func.func @loss_gradient(%x: !x, %t: !x, %dy: tensor<bf16>) -> tensor<64x128xf8E5M2> {
  %loss = train.mse_loss mean %x, %t : (!x, !x) -> tensor<bf16>
  %dx = train.gradient of(%loss : tensor<bf16>) seeds(%dy : tensor<bf16>) for(%x : !x) -> !x
  %q:2 = train.quantize %dx columns <e5m2, scale = power_of_two, block = 1x128> : (!x) -> (tensor<64x128xf8E5M2>, tensor<64x1xf32>)
  return %q#0 : tensor<64x128xf8E5M2>
}

// -----

// What is needed anyway is computed once.
// CHECK-LABEL: @also_returned
// CHECK: %[[SUM:.*]] = call @elementwise_0
// CHECK: call @quantize_1(%[[SUM]],
!x = tensor<8x32xbf16>
func.func @also_returned(%a: !x, %b: !x) -> (!x, tensor<8x32xf8E4M3FN>) {
  %x = train.add %a, %b : (!x, !x) -> !x
  %q:2 = train.quantize %x rows <e4m3, scale = e8m0, block = 1x32> : (!x) -> (tensor<8x32xf8E4M3FN>, tensor<8x1xf8E8M0FNU>)
  return %x, %q#0 : !x, tensor<8x32xf8E4M3FN>
}
