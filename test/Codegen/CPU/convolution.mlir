// RUN: halfulp-opt %s %{prepare} --train-permute-products=dots=false --train-sink-transposes --train-fuse-kernels \
// RUN:   | FileCheck %s

// Only the padded image and the weight take memory before the result. They keep
// their channels and their filters first.
// CHECK-LABEL: func.func @dense
// CHECK:         %[[PADDED:.*]] = call @elementwise_{{.*}} -> tensor<2x1x3x11x11xbf16>
// CHECK-NEXT:    tensor.empty
// CHECK-NEXT:    call @elementwise_{{.*}} -> tensor<1x16x3x3x3xbf16>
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

// The weight's gradient leaves its product in the weight's own order.
// CHECK-LABEL: func.func @weight_gradient
// CHECK-NOT:     call
// CHECK:         call @contract_{{.*}} -> tensor<1x16x27xf32>
// CHECK-NOT:     call
// CHECK:         return
func.func @weight_gradient(%x: tensor<2x3x9x9xf32>, %w: tensor<16x3x3x3xf32>, %dy: tensor<2x16x7x7xf32>) -> tensor<16x3x3x3xf32> {
  %y = train.conv %x, %w strides [1, 1] padding [0, 0] dilations [1, 1]
      : (tensor<2x3x9x9xf32>, tensor<16x3x3x3xf32>) -> tensor<2x16x7x7xf32>
  %dw = train.gradient of(%y : tensor<2x16x7x7xf32>) seeds(%dy : tensor<2x16x7x7xf32>)
      for(%w : tensor<16x3x3x3xf32>) -> tensor<16x3x3x3xf32>
  return %dw : tensor<16x3x3x3xf32>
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
