// RUN: halfulp-opt --train-decompose-ordered %s | mlir-opt | FileCheck %s --check-prefix=UPSTREAM
// RUN: halfulp-run %s | FileCheck %s

// No lowering measures the transform beside a copy that lacks it. A column's lone
// term spreads over sixteen, at a quarter of its size.

// UPSTREAM: cf.assert %{{.*}}, "group sizes are negative or do not add up to the rows"
// UPSTREAM: arith.bitcast %{{.*}} : i8 to f8E4M3FN

// CHECK:      tensor<2x32xf8E4M3FN>
// CHECK-NEXT: 8 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 3 0 0
// CHECK-NEXT: -16 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 0
// CHECK:      tensor<2xf32>
// CHECK-NEXT: 8 3
// CHECK:      tensor<2xf32>
// CHECK-NEXT: 2 0.75
!data = tensor<2x32xf8E4M3FN>
!each = tensor<2xf32>
func.func @main() -> (!data, !each, !each) {
  %x = arith.constant dense<[[4.0, -8.0], [3.0, 1.0]]> : tensor<2x2xf32>
  %sizes = arith.constant dense<1> : tensor<2xi64>
  %s = arith.constant dense<[2.0, 1.0]> : !each
  %data = tensor.empty() : !data
  %each = tensor.empty() : !each
  %q:3 = ordered.quantize %x groups %sizes columns <e4m3, scale = delayed> by(%s) measures measures_transformed
      outs(%data, %each, %each) : (tensor<2x2xf32>, tensor<2xi64>, !each, !data, !each, !each) -> (!data, !each, !each)
  return %q#0, %q#1, %q#2 : !data, !each, !each
}
