// RUN: halfulp-opt %s %{prepare} --train-permute-products=dots=false --train-sink-transposes --train-fuse-kernels \
// RUN:   | FileCheck %s

// The padded image is the only tensor between the arguments and the result, and
// it keeps its channels first.
// CHECK-LABEL: func.func @dense
// CHECK:         %[[PADDED:.*]] = call @elementwise_{{.*}} -> tensor<2x1x3x11x11xbf16>
// CHECK-NOT:     call
// CHECK:         %[[Y:.*]] = call @contract_{{.*}}%[[PADDED]]{{.*}} -> tensor<2x16x9x9xbf16>
// CHECK-NEXT:    return %[[Y]]
func.func @dense(%x: tensor<2x3x9x9xbf16>, %w: tensor<16x3x3x3xbf16>) -> tensor<2x16x9x9xbf16> {
  %y = train.conv %x, %w strides [1, 1] padding [1, 1] dilations [1, 1]
      : (tensor<2x3x9x9xbf16>, tensor<16x3x3x3xbf16>) -> tensor<2x16x9x9xbf16>
  return %y : tensor<2x16x9x9xbf16>
}

// CHECK-LABEL: func.func @pointwise
// CHECK-NOT:     call
// CHECK:         %[[Y:.*]] = call @contract_{{.*}} -> tensor<2x16x5x5xbf16>
// CHECK-NEXT:    return %[[Y]]
func.func @pointwise(%x: tensor<2x3x9x9xbf16>, %w: tensor<16x3x1x1xbf16>) -> tensor<2x16x5x5xbf16> {
  %y = train.conv %x, %w strides [2, 2] padding [0, 0] dilations [1, 1]
      : (tensor<2x3x9x9xbf16>, tensor<16x3x1x1xbf16>) -> tensor<2x16x5x5xbf16>
  return %y : tensor<2x16x5x5xbf16>
}

// A depthwise convolution's vectors run along the channels, so those go last.
// CHECK-LABEL: func.func @depthwise
// CHECK:         call @elementwise_{{.*}} -> tensor<2x11x11x1x16xbf16>
// CHECK:         call @dot_
func.func @depthwise(%x: tensor<2x16x9x9xbf16>, %w: tensor<16x1x3x3xbf16>) -> tensor<2x16x9x9xbf16> {
  %y = train.conv %x, %w strides [1, 1] padding [1, 1] dilations [1, 1] groups 16
      : (tensor<2x16x9x9xbf16>, tensor<16x1x3x3xbf16>) -> tensor<2x16x9x9xbf16>
  return %y : tensor<2x16x9x9xbf16>
}
