// RUN: halfulp-opt --train-convert-to-linalg --mlir-print-local-scope %s | FileCheck %s

!x = tensor<100x8xbf16>
!w = tensor<30x5x8xbf16>
!b = tensor<30x5xf32>
!s = tensor<30xi64>

// CHECK-LABEL: @the_bias_joins_the_product
// CHECK: ordered.grouped_contract rows(%arg2 : tensor<30xi64>) segment 256 ins(%arg0, {{.*}}) bias(%arg3 :
// CHECK-NEXT: return
func.func @the_bias_joins_the_product(%x: !x, %w: !w, %sizes: !s, %b: !b) -> tensor<100x5xf32> {
  %y = train.grouped_linear %x, %w groups %sizes, %b : (!x, !w, !s, !b) -> tensor<100x5xf32>
  return %y : tensor<100x5xf32>
}

// The lanes of the bias gradient take a row for each row of dy, and not 128 for each group.
// CHECK-LABEL: @gradients
// CHECK: ordered.grouped_contract rows({{.*}} : tensor<100x8xf32>)
// CHECK: ordered.grouped_contract terms({{.*}} : tensor<30x5x8xf32>)
// CHECK: ordered.scatter add {{.*}} tensor<100x5xf32>) outs({{.*}} : tensor<101x5xf32>)
func.func @gradients(%dy: tensor<100x5xbf16>, %x: !x, %w: !w, %sizes: !s, %b: !b) -> (tensor<100x8xf32>, tensor<30x5x8xf32>, !b) {
  %dx, %dw, %db = train.grouped_linear_backward %dy, %x, %w groups %sizes, %b
      : (tensor<100x5xbf16>, !x, !w, !s, !b) -> (tensor<100x8xf32>, tensor<30x5x8xf32>, !b)
  return %dx, %dw, %db : tensor<100x8xf32>, tensor<30x5x8xf32>, !b
}
