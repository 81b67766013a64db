// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope --split-input-file %s | FileCheck %s

!x = tensor<2x3x8xbf16>
!w = tensor<5x3x3xbf16>
!dy = tensor<2x5x4xbf16>

// CHECK-LABEL: @windows_are_a_view
// CHECK: %[[PADDED:.*]] = tensor.pad %{{.*}} low[0, 0, 1, 0] high[0, 0, 1, 0]
// CHECK: %[[WINDOWS:.*]] = linalg.generic {{.*}} -> (d0, d1, d2 * 2 + d3, d4)>{{.*}} ins(%[[PADDED]]
// CHECK: %[[FACTOR:.*]] = tensor.collapse_shape %[[WINDOWS]] {{.*}} tensor<1x2x4x3x3xbf16> into tensor<1x8x9xbf16>
// CHECK: ordered.contract segment 256 ins(%[[FACTOR]]
func.func @windows_are_a_view(%x: !x, %w: !w) -> tensor<2x5x4xf32> {
  %y = train.conv %x, %w strides [2] padding [1] dilations [1] : (!x, !w) -> tensor<2x5x4xf32>
  return %y : tensor<2x5x4xf32>
}

// Even positions meet one tap, and odd ones two.
// CHECK-LABEL: @skipped_taps_are_no_terms
// CHECK: ordered.contract {{.*}} : tensor<1x8x10xbf16>, tensor<1x10x3xbf16>)
// CHECK: ordered.contract {{.*}} : tensor<1x8x5xbf16>, tensor<1x5x3xbf16>)
// CHECK-NOT: ordered.contract
func.func @skipped_taps_are_no_terms(%dy: !dy, %x: !x, %w: !w) -> tensor<2x3x8xf32> {
  %gradients:3 = train.conv_backward %dy, %x, %w strides [2] padding [1] dilations [1]
      : (!dy, !x, !w) -> (tensor<2x3x8xf32>, tensor<5x3x3xf32>, tensor<5xf32>)
  return %gradients#0 : tensor<2x3x8xf32>
}

// CHECK-LABEL: @phases_share_a_product
// CHECK-NOT: tensor.pad
// CHECK: ordered.contract {{.*}} : tensor<1x4x5xf32>, tensor<1x5x768xf32>)
// CHECK-NOT: ordered.contract
func.func @phases_share_a_product(%x: tensor<5x2x2xf32>, %w: tensor<5x3x16x16xf32>) -> tensor<3x32x32xf32> {
  %y = train.conv %x, %w transposed strides [16, 16] padding [0, 0] dilations [1, 1]
      : (tensor<5x2x2xf32>, tensor<5x3x16x16xf32>) -> tensor<3x32x32xf32>
  return %y : tensor<3x32x32xf32>
}

// CHECK-LABEL: @one_tap_needs_no_windows
// CHECK: tensor.extract_slice %arg0[0, 0, 0] [%{{.*}}, 3, %{{.*}}] [1, 1, 2]
// CHECK-NOT: tensor.pad
// CHECK: tensor.collapse_shape {{.*}} tensor<1x?x?x3xf32> into tensor<1x?x3xf32>
func.func @one_tap_needs_no_windows(%x: tensor<?x3x?xf32>, %w: tensor<5x3x1xf32>) -> tensor<?x5x?xf32> {
  %y = train.conv %x, %w strides [2] padding [0] dilations [1] : (tensor<?x3x?xf32>, tensor<5x3x1xf32>) -> tensor<?x5x?xf32>
  return %y : tensor<?x5x?xf32>
}

!grouped = tensor<6x2x3xbf16>

// CHECK-LABEL: @rounds_before_groups_collapse
// CHECK: arith.truncf
// CHECK: tensor.collapse_shape {{.*}} tensor<2x3x2x3xbf16> into tensor<6x2x3xbf16>
// CHECK-NEXT: return
func.func @rounds_before_groups_collapse(%dy: tensor<1x6x6xbf16>, %x: tensor<1x4x8xbf16>, %w: !grouped) -> !grouped {
  %gradients:3 = train.conv_backward %dy, %x, %w strides [1] padding [0] dilations [1] groups 2
      : (tensor<1x6x6xbf16>, tensor<1x4x8xbf16>, !grouped) -> (tensor<1x4x8xf32>, tensor<6x2x3xf32>, tensor<6xf32>)
  %dw = train.gradient_sum for %w from %gradients#1 : (!grouped, tensor<6x2x3xf32>) -> !grouped
  return %dw : !grouped
}

// -----

!x = tensor<2x3x8xbf16>

module attributes {train.target = #train.target<sm_90a>} {
  // CHECK-LABEL: @channels_fill_a_block
  // CHECK: ordered.contract segment 4096 {{.*}} : tensor<1x12x48xbf16>, tensor<1x48x5xbf16>)
  func.func @channels_fill_a_block(%x: !x, %w: tensor<5x3x3xbf16>) -> tensor<2x5x6xf32> {
    %y = train.conv %x, %w strides [1] padding [0] dilations [1] : (!x, tensor<5x3x3xbf16>) -> tensor<2x5x6xf32>
    return %y : tensor<2x5x6xf32>
  }

  // CHECK-LABEL: @depthwise_runs_along_groups
  // CHECK-NOT: tensor.pad
  // CHECK: ordered.dot segment 4096 {{.*}} : tensor<4x10x2x3xbf16>, tensor<4x10x2x3xbf16>)
  func.func @depthwise_runs_along_groups(%x: !x, %w: tensor<6x1x4xbf16>) -> tensor<2x6x5xf32> {
    %y = train.conv %x, %w strides [1] padding [0] dilations [1] groups 3 : (!x, tensor<6x1x4xbf16>) -> tensor<2x6x5xf32>
    return %y : tensor<2x6x5xf32>
  }
}
