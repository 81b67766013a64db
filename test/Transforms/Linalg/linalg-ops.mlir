// Narrow sums in linalg ops: what the audit says, and what the upcast makes of each.

// RUN: halfulp-opt %s --train-audit-precision --verify-diagnostics
// RUN: not halfulp-opt %s --train-audit-precision 2>/dev/null
// RUN: halfulp-opt %s --train-upcast-accumulators --train-audit-precision -o %t
// RUN: FileCheck %s --input-file=%t
// RUN: halfulp-opt %t --train-upcast-accumulators | diff %t -

#all = affine_map<(i, k) -> (i, k)>
#row = affine_map<(i, k) -> (i)>

// CHECK-LABEL: @named_stays_named
// CHECK-NOT:  : bf16
// CHECK:      %[[ZEROS:.*]] = linalg.fill ins(%{{.*}} : f32)
// CHECK-NEXT: %[[SUM:.*]] = linalg.matmul ins(%arg0, %arg1 : tensor<2x400xbf16>, tensor<400x2xbf16>) outs(%[[ZEROS]]
// CHECK:      %[[ROUNDED:.*]] = linalg.generic {{.*}} ins(%[[SUM]]
// CHECK:        arith.truncf
// CHECK:      return %[[ROUNDED]]
func.func @named_stays_named(%a: tensor<2x400xbf16>, %b: tensor<400x2xbf16>) -> tensor<2x2xbf16> {
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty() : tensor<2x2xbf16>
  %zeros = linalg.fill ins(%zero : bf16) outs(%empty : tensor<2x2xbf16>) -> tensor<2x2xbf16>
  // expected-error @+1 {{'linalg.matmul' accumulates in 'bf16' instead of 'f32' (N2); run --train-upcast-accumulators}}
  %y = linalg.matmul ins(%a, %b : tensor<2x400xbf16>, tensor<400x2xbf16>) outs(%zeros : tensor<2x2xbf16>) -> tensor<2x2xbf16>
  return %y : tensor<2x2xbf16>
}

// CHECK-LABEL: @bias_in_the_start_and_groups
// CHECK:      %[[START:.*]] = linalg.generic {{.*}} ins(%arg2
// CHECK:        arith.extf
// CHECK:      linalg.conv_2d_ngchw_gfchw {{.*}} outs(%[[START]] : tensor<?x2x4x6x6xf32>)
// CHECK:        arith.truncf
// CHECK:      tensor.collapse_shape {{.*}} into tensor<?x8x6x6xf16>
func.func @bias_in_the_start_and_groups(%x: tensor<?x2x3x8x8xf16>, %w: tensor<2x4x3x3x3xf16>, %bias: tensor<?x2x4x6x6xf16>) -> tensor<?x8x6x6xf16> {
  // expected-error @+1 {{accumulates in 'f16'}}
  %grouped = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<?x2x3x8x8xf16>, tensor<2x4x3x3x3xf16>) outs(%bias : tensor<?x2x4x6x6xf16>) -> tensor<?x2x4x6x6xf16>
  %y = tensor.collapse_shape %grouped [[0], [1, 2], [3], [4]] : tensor<?x2x4x6x6xf16> into tensor<?x8x6x6xf16>
  return %y : tensor<?x8x6x6xf16>
}

// The division is an op of its own, and gets the rounded sum that it was written for.
// CHECK-LABEL: @average_pool
// CHECK: linalg.pooling_nchw_sum {{.*}} : tensor<1x1x7x7xbf16>, tensor<7x7xbf16>) {{.*}} -> tensor<1x1x1x1xf32>
// CHECK: arith.truncf
// CHECK: linalg.div {{.*}} -> tensor<1x1x1x1xbf16>
func.func @average_pool(%x: tensor<1x1x7x7xbf16>) -> tensor<1x1x1x1xbf16> {
  %zeros = arith.constant dense<0.0> : tensor<1x1x1x1xbf16>
  %count = arith.constant dense<49.0> : tensor<1x1x1x1xbf16>
  %window = tensor.empty() : tensor<7x7xbf16>
  // expected-error @+1 {{'linalg.pooling_nchw_sum' accumulates in 'bf16'}}
  %sum = linalg.pooling_nchw_sum ins(%x, %window : tensor<1x1x7x7xbf16>, tensor<7x7xbf16>) outs(%zeros : tensor<1x1x1x1xbf16>) -> tensor<1x1x1x1xbf16>
  %y = linalg.div ins(%sum, %count : tensor<1x1x1x1xbf16>, tensor<1x1x1x1xbf16>) outs(%zeros : tensor<1x1x1x1xbf16>) -> tensor<1x1x1x1xbf16>
  return %y : tensor<1x1x1x1xbf16>
}

// Each op rounds its own result, also where another sum reads that.
// CHECK-LABEL: @eight_bits_then_softmax
// CHECK: linalg.contract {{.*}} -> tensor<4xf32>
// CHECK: arith.truncf %{{.*}} : f32 to f8E4M3FN
// CHECK: arith.extf %{{.*}} : f8E4M3FN to f32
// CHECK: linalg.softmax {{.*}} -> tensor<4xf32>
// CHECK: arith.truncf %{{.*}} : f32 to f8E4M3FN
func.func @eight_bits_then_softmax(%a: tensor<4x?xf8E4M3FN>, %start: tensor<4xf8E4M3FN>) -> tensor<4xf8E4M3FN> {
  // expected-error @+1 {{accumulates in 'f8E4M3FN'}}
  %scores = linalg.contract indexing_maps = [#all, #all, #row] ins(%a, %a : tensor<4x?xf8E4M3FN>, tensor<4x?xf8E4M3FN>) outs(%start : tensor<4xf8E4M3FN>) -> tensor<4xf8E4M3FN>
  // expected-error @+1 {{'linalg.softmax' accumulates}}
  %y = linalg.softmax dimension(0) ins(%scores : tensor<4xf8E4M3FN>) outs(%start : tensor<4xf8E4M3FN>) -> tensor<4xf8E4M3FN>
  return %y : tensor<4xf8E4M3FN>
}

// CHECK-LABEL: @rounded_at_every_term
// CHECK:      linalg.reduce
// CHECK-SAME:   outs(%{{.*}} : tensor<2xf32>)
// CHECK:      arith.truncf
// CHECK-NOT:  arith.truncf
func.func @rounded_at_every_term(%x: tensor<2x400xf32>, %start: tensor<2xbf16>) -> tensor<2xbf16> {
  // expected-error @+1 {{accumulates in 'bf16'}}
  %y = linalg.reduce ins(%x : tensor<2x400xf32>) outs(%start : tensor<2xbf16>) dimensions = [1]
    (%term: f32, %sum: bf16) {
      %wide = arith.extf %sum : bf16 to f32
      // expected-note @+1 {{a term is added here}}
      %next = arith.addf %term, %wide : f32
      %narrow = arith.truncf %next : f32 to bf16
      linalg.yield %narrow : bf16
    }
  return %y : tensor<2xbf16>
}

// CHECK-LABEL: @narrow_addition_to_a_wide_result
// CHECK-NOT: arith.truncf
// CHECK:     arith.addf %{{.*}} : f32
// CHECK-NOT: arith.truncf
func.func @narrow_addition_to_a_wide_result(%x: tensor<2x400xf16>, %start: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{accumulates in 'f16'}}
  %y = linalg.reduce ins(%x : tensor<2x400xf16>) outs(%start : tensor<2xf32>) dimensions = [1]
    (%term: f16, %sum: f32) {
      %narrow = arith.truncf %sum : f32 to f16
      // expected-note @+1 {{}}
      %next = arith.addf %term, %narrow : f16
      %wide = arith.extf %next : f16 to f32
      linalg.yield %wide : f32
    }
  return %y : tensor<2xf32>
}

// A term's steps widen if only the sum reads them. The maximum stays as it is.
// CHECK-LABEL: @several_results
// CHECK:     math.exp %{{.*}} : bf16
// CHECK:     arith.maximumf %{{.*}} : bf16
// CHECK:     arith.mulf %{{.*}} : f32
// CHECK:     arith.subf %{{.*}} : f32
// CHECK:     math.fma %{{.*}} : f32
// CHECK:     arith.select %{{.*}} : f32
// CHECK:     -> (tensor<2xbf16>, tensor<2xf32>, tensor<2xf32>)
func.func @several_results(%x: tensor<2x?xbf16>, %keep: tensor<2x?xi1>, %start: tensor<2xbf16>) -> (tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>) {
  // expected-error @+2 {{accumulates result 1 in 'bf16'}}
  // expected-error @+1 {{accumulates result 2 in 'bf16'}}
  %y:3 = linalg.generic {indexing_maps = [#all, #all, #row, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x, %keep : tensor<2x?xbf16>, tensor<2x?xi1>) outs(%start, %start, %start : tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>) {
  ^bb0(%element: bf16, %kept: i1, %greatest: bf16, %rest: bf16, %squares: bf16):
    %shared = math.exp %element : bf16
    %0 = arith.maximumf %greatest, %shared : bf16
    %product = arith.mulf %shared, %element : bf16
    // expected-note @+1 {{}}
    %1 = arith.subf %rest, %product : bf16
    // expected-note @+1 {{}}
    %added = math.fma %element, %element, %squares : bf16
    %2 = arith.select %kept, %added, %squares : bf16
    linalg.yield %0, %1, %2 : bf16, bf16, bf16
  } -> (tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>)
  return %y#0, %y#1, %y#2 : tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>
}

// CHECK-LABEL: @a_cast_of_the_term_stays
// CHECK: %[[TERM:.*]] = arith.truncf %in : f32 to bf16
// CHECK: arith.extf %[[TERM]]
func.func @a_cast_of_the_term_stays(%x: tensor<2x9xf32>, %start: tensor<2xbf16>) -> tensor<2xbf16> {
  // expected-error @+1 {{accumulates in 'bf16'}}
  %y = linalg.reduce ins(%x : tensor<2x9xf32>) outs(%start : tensor<2xbf16>) dimensions = [1]
    (%element: f32, %sum: bf16) {
      %term = arith.truncf %element : f32 to bf16
      // expected-note @+1 {{}}
      %next = arith.addf %term, %sum : bf16
      linalg.yield %next : bf16
    }
  return %y : tensor<2xbf16>
}

// The iterators say "parallel", but windows of the result overlap.
// CHECK-LABEL: @overlapping_results
// CHECK: arith.addf %{{.*}} : f32
func.func @overlapping_results(%x: tensor<4x3xbf16>, %start: tensor<9xbf16>) -> tensor<9xbf16> {
  // expected-error @+1 {{accumulates in 'bf16'}}
  %y = linalg.generic {indexing_maps = [#all, affine_map<(i, k) -> (2 * i + k)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<4x3xbf16>) outs(%start : tensor<9xbf16>) {
  ^bb0(%term: bf16, %sum: bf16):
    // expected-note @+1 {{}}
    %next = arith.addf %sum, %term : bf16
    linalg.yield %next : bf16
  } -> tensor<9xbf16>
  return %y : tensor<9xbf16>
}

// CHECK-LABEL: @the_target_chooses
// CHECK: linalg.dot ins(%arg0, %arg0 : tensor<9xf32>, tensor<9xf32>) outs(%{{.*}} : tensor<f64>)
// CHECK: arith.truncf %{{.*}} : f64 to f32
// CHECK: linalg.dot ins(%arg2, %arg2 : tensor<9xbf16>, tensor<9xbf16>) outs(%{{.*}} : tensor<f64>)
// CHECK: arith.truncf %{{.*}} : f64 to bf16
module attributes {train.target = #train.target<cpu, accumulator = f64>} {
  func.func @the_target_chooses(%x: tensor<9xf32>, %start: tensor<f32>, %a: tensor<9xbf16>, %b: tensor<bf16>) -> (tensor<f32>, tensor<bf16>) {
    // expected-error @+1 {{accumulates in 'f32' instead of 'f64'}}
    %y = linalg.dot ins(%x, %x : tensor<9xf32>, tensor<9xf32>) outs(%start : tensor<f32>) -> tensor<f32>
    // expected-error @+1 {{accumulates in 'bf16' instead of 'f64'}}
    %z = linalg.dot ins(%a, %a : tensor<9xbf16>, tensor<9xbf16>) outs(%b : tensor<bf16>) -> tensor<bf16>
    return %y, %z : tensor<f32>, tensor<bf16>
  }
}
