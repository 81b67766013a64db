// RUN: halfulp-opt %s %{prepare} --train-fuse-kernels --train-plan-buffers \
// RUN:   --train-emit-cpu-kernels="vector-bits=256 registers=16" | FileCheck %s

// Eight lanes of stride 2 span 15 elements, and the 16th may not be there.
// CHECK-LABEL: func.func private @elementwise_0_work
// CHECK-NOT:   gather
// CHECK:       vector.shuffle {{.*}} [0, 2, 4, 6, 9, 11, 13, 15] : vector<8xi16>, vector<8xi16>
// CHECK-NOT:   gather
func.func @stride(%x: tensor<4x31xbf16>) -> tensor<4x16xbf16> {
  %y = train.slice %x along 1 [0, 16, 2] : tensor<4x31xbf16> to tensor<4x16xbf16>
  return %y : tensor<4x16xbf16>
}

// Two neighbours share a window. Only a vector with a lane outside gathers.
// CHECK-LABEL: func.func private @elementwise_{{.*}}_work
// CHECK:       scf.if
// CHECK:       vector.shuffle {{.*}} [0, 0, 1, 1, 2, 2, 3, 3] : vector<4xi32>, vector<4xi32>
// CHECK:       else
// CHECK:       gather
func.func @pool_gradient(%dy: tensor<4x16xf32>, %x: tensor<4x32xf32>, %at: tensor<4x16xi32>) -> tensor<4x32xf32> {
  %dx = train.max_pool_backward %dy, %x, %at window [2] strides [2] padding [0] dilations [1]
      : (tensor<4x16xf32>, tensor<4x32xf32>, tensor<4x16xi32>) -> tensor<4x32xf32>
  return %dx : tensor<4x32xf32>
}
