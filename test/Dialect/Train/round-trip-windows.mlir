// Convolutions and pools in their custom forms, which the generic form keeps.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %t | diff %t -
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -

!x = tensor<?x4x9xf32>
!w = tensor<6x2x2xf32>
!b = tensor<6xf32>
!y = tensor<?x6x5xf32>

// CHECK-LABEL: @conv
func.func @conv(%x: !x, %w: !w, %b: !b) {
  // CHECK: train.conv %arg0, %arg1, %arg2 strides [2] padding [0] to [1] dilations [1] groups 2 :
  %y = train.conv %x, %w, %b strides [2] padding [0] to [1] dilations [1] groups 2 : (!x, !w, !b) -> !y
  // CHECK: train.conv %0, %arg1 transposed strides [2] padding [1] dilations [1] groups 2 output_padding [1] :
  %z = train.conv %y, %w transposed strides [2] padding [1] dilations [1] groups 2 output_padding [1] : (!y, !w) -> !x
  // CHECK: train.conv_backward %0, %arg0, %arg1 strides [2] padding [1] dilations [1] groups 2 :
  %gradients:3 = train.conv_backward %y, %x, %w strides [2] padding [1] dilations [1] groups 2
      : (!y, !x, !w) -> (!x, !w, !b)
  return
}

!pooled = tensor<?x4x5xf32>
!indices = tensor<?x4x5xi64>

// CHECK-LABEL: @pools
func.func @pools(%x: !x, %n: index) {
  // CHECK: train.max_pool %arg0 window [2] strides [2] padding [0] dilations [1] ceil_mode :
  %max, %at = train.max_pool %x window [2] strides [2] padding [0] dilations [1] ceil_mode : (!x) -> (!pooled, !indices)
  // CHECK: train.max_pool_backward %{{.*}}, %arg0, %{{.*}} window [2] strides [2] padding [1] dilations [1] :
  %0 = train.max_pool_backward %max, %x, %at window [2] strides [2] padding [1] dilations [1] : (!pooled, !x, !indices) -> !x
  // CHECK: train.average_pool %arg0 window [3] strides [2] padding [1] count_padding :
  %1 = train.average_pool %x window [3] strides [2] padding [1] count_padding : (!x) -> !pooled
  // CHECK: train.average_pool_backward %{{.*}}, %arg0 window [2] strides [2] padding [0] ceil_mode divisor -3 :
  %2 = train.average_pool_backward %1, %x window [2] strides [2] padding [0] ceil_mode divisor -3 : (!pooled, !x) -> !x
  // CHECK: train.adaptive_max_pool %arg0 to [5] :
  %3:2 = train.adaptive_max_pool %x to [5] : (!x) -> (!pooled, !indices)
  // CHECK: train.adaptive_max_pool_backward %{{.*}}, %arg0, %{{.*}} rank 1 :
  %4 = train.adaptive_max_pool_backward %3#0, %x, %3#1 rank 1 : (!pooled, !x, !indices) -> !x
  // CHECK: train.adaptive_average_pool %arg0 to [3, %arg1] :
  %5 = train.adaptive_average_pool %x to [3, %n] : (!x, index) -> tensor<?x3x?xf32>
  // CHECK: train.adaptive_average_pool_backward %{{.*}}, %arg0 rank 2 :
  %6 = train.adaptive_average_pool_backward %5, %x rank 2 : (tensor<?x3x?xf32>, !x) -> !x
  return
}
