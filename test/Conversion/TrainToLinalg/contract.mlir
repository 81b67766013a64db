// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

// CHECK-LABEL: @linear
// CHECK: %[[PRODUCT:.*]] = ordered.contract segment 256 ins(%{{.*}} : tensor<?x8xbf16>, tensor<8x5xbf16>) outs(%{{.*}} : tensor<?x5xf32>)
// CHECK: tensor.expand_shape %[[PRODUCT]]
// CHECK: arith.addf
func.func @linear(%x: tensor<?x?x8xbf16>, %w: tensor<5x8xbf16>, %b: tensor<5xbf16>) -> tensor<?x?x5xf32> {
  %y = train.linear %x, %w, %b : (tensor<?x?x8xbf16>, tensor<5x8xbf16>, tensor<5xbf16>) -> tensor<?x?x5xf32>
  return %y : tensor<?x?x5xf32>
}

// CHECK-LABEL: @only_used_gradients
// CHECK-NOT: linalg
// CHECK: ordered.contract segment 256 ins(%arg0, %arg1
// CHECK-NEXT: return
func.func @only_used_gradients(%dy: tensor<4x5xbf16>, %w: tensor<5x8xbf16>) -> tensor<4x8xf32> {
  %x = tensor.empty() : tensor<4x8xbf16>
  %b = tensor.empty() : tensor<5xbf16>
  %dx, %dw, %db = train.linear_backward %dy, %x, %w, %b
      : (tensor<4x5xbf16>, tensor<4x8xbf16>, tensor<5x8xbf16>, tensor<5xbf16>) -> (tensor<4x8xf32>, tensor<5x8xf32>, tensor<5xf32>)
  return %dx : tensor<4x8xf32>
}

// CHECK-LABEL: @broadcast_factor_sums_its_products
// CHECK: %[[PRODUCTS:.*]] = ordered.contract {{.*}} : tensor<3x4x8xf32>)
// CHECK: linalg.reduce { arith.addf } ins(%[[PRODUCTS]] {{.*}} dimensions = [0]
func.func @broadcast_factor_sums_its_products(%dy: tensor<3x4x5xf32>, %a: tensor<4x8xf32>, %b: tensor<3x8x5xf32>) -> tensor<4x8xf32> {
  %da, %db = train.matmul_backward %dy, %a, %b
      : (tensor<3x4x5xf32>, tensor<4x8xf32>, tensor<3x8x5xf32>) -> (tensor<4x8xf32>, tensor<3x8x5xf32>)
  return %da : tensor<4x8xf32>
}

// CHECK-LABEL: @segments_by_target_and_role
// CHECK: ordered.contract segment 4096 {{.*}} : tensor<4x8xf32>)
// CHECK: ordered.contract segment 1024 {{.*}} : tensor<5x8xf32>)
module attributes {train.target = #train.target<sm_80>} {
  func.func @segments_by_target_and_role(%dy: tensor<4x5xbf16>, %x: tensor<4x8xbf16>, %w: tensor<5x8xbf16>) -> (tensor<4x8xf32>, tensor<5x8xf32>) {
    %dx, %dw = train.linear_backward %dy, %x, %w
        : (tensor<4x5xbf16>, tensor<4x8xbf16>, tensor<5x8xbf16>) -> (tensor<4x8xf32>, tensor<5x8xf32>)
    return %dx, %dw : tensor<4x8xf32>, tensor<5x8xf32>
  }
}
