// RUN: halfulp-opt %s --split-input-file --train-set-target=chip=sm_80 %{prepare} --train-permute-products \
// RUN:     --train-align-factors --train-fuse-kernels | FileCheck %s --implicit-check-not="call @"

// Only the padded image and the weight get memory. The product's kernel holds
// the windows, and writes the rounded result with its channels first.
// CHECK-LABEL: func.func @padded
// CHECK-DAG: call @elementwise_{{.*}} -> tensor<1x?x11x11x16xbf16>
// CHECK-DAG: call @elementwise_{{.*}} -> tensor<1x3x3x16x8xbf16>
// CHECK: call @contract_{{.*}} -> tensor<?x8x9x9xbf16>
// CHECK: halfulp.digits, halfulp.in_place, halfulp.lines = 1
// CHECK: halfulp.permuted
func.func @padded(%x: tensor<?x16x9x9xbf16>, %w: tensor<8x16x3x3xbf16>) -> tensor<?x8x9x9xbf16> {
  %y = train.conv %x, %w strides [1, 1] padding [1, 1] dilations [1, 1]
      : (tensor<?x16x9x9xbf16>, tensor<8x16x3x3xbf16>) -> tensor<?x8x9x9xbf16>
  return %y : tensor<?x8x9x9xbf16>
}

// -----

// With nothing to pad, the view that puts the channels last is stored.
// CHECK-LABEL: func.func @unpadded
// CHECK-DAG: call @elementwise_{{.*}} -> tensor<1x2x30x16xbf16>
// CHECK-DAG: call @elementwise_{{.*}} -> tensor<1x5x16x8xbf16>
// CHECK: call @contract_
func.func @unpadded(%x: tensor<2x16x30xbf16>, %w: tensor<8x16x5xbf16>) -> tensor<2x8x11xbf16> {
  %y = train.conv %x, %w strides [2] padding [0] dilations [2]
      : (tensor<2x16x30xbf16>, tensor<8x16x5xbf16>) -> tensor<2x8x11xbf16>
  return %y : tensor<2x8x11xbf16>
}

// -----

// Images whose pixels fill whole chunks are read with their channels first.
// CHECK-LABEL: func.func @pointwise
// CHECK: call @contract_
// CHECK: halfulp.digits, halfulp.in_place, halfulp.lines = 2
func.func @pointwise(%x: tensor<?x16x6x4xbf16>, %w: tensor<8x16x1x1xbf16>) -> tensor<?x8x6x4xbf16> {
  %y = train.conv %x, %w strides [1, 1] padding [0, 0] dilations [1, 1]
      : (tensor<?x16x6x4xbf16>, tensor<8x16x1x1xbf16>) -> tensor<?x8x6x4xbf16>
  return %y : tensor<?x8x6x4xbf16>
}

// -----

// Others are transposed first.
// CHECK-LABEL: func.func @odd_pixels
// CHECK: call @elementwise_{{.*}} -> tensor<1x?x7x7x16xbf16>
// CHECK: call @contract_
// CHECK-NOT: halfulp.digits
func.func @odd_pixels(%x: tensor<?x16x7x7xbf16>, %w: tensor<8x16x1x1xbf16>) -> tensor<?x8x7x7xbf16> {
  %y = train.conv %x, %w strides [1, 1] padding [0, 0] dilations [1, 1]
      : (tensor<?x16x7x7xbf16>, tensor<8x16x1x1xbf16>) -> tensor<?x8x7x7xbf16>
  return %y : tensor<?x8x7x7xbf16>
}
