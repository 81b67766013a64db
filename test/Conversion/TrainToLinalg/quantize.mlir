// RUN: halfulp-opt --train-convert-to-linalg %s | FileCheck %s --implicit-check-not=ordered.quantize --implicit-check-not=linalg.reduce

!x = tensor<16x32xbf16>
!rows = tensor<16x32xf8E4M3FN>
!columns = tensor<32x16xf8E4M3FN>
!one = tensor<f32>

// CHECK-LABEL: @delayed_reads_once
// CHECK: ordered.quantize %arg0 rows <e4m3, scale = delayed> columns <e4m3, scale = delayed> by(%arg1, %arg1) measures outs
func.func @delayed_reads_once(%x: !x, %s: !one) -> (!rows, !columns, !one) {
  %q:5 = train.quantize %x rows <e4m3, scale = delayed> columns <e4m3, scale = delayed> scale %s
      : (!x, !one) -> (!rows, !one, !columns, !one, !one)
  return %q#0, %q#2, %q#1 : !rows, !columns, !one
}

// CHECK-LABEL: @current_reduces_first
// CHECK: linalg.reduce { arith.maxsi } ins(%{{.*}} : tensor<16x32xi32>)
// CHECK: linalg.reduce { arith.maxsi } ins(%{{.*}} : tensor<16xi32>)
// CHECK: ordered.quantize %arg0 rows <e4m3, scale = current> by(%{{[0-9]+}}) outs
func.func @current_reduces_first(%x: !x) -> (!rows, !one) {
  %q:3 = train.quantize %x rows <e4m3, scale = current> : (!x) -> (!rows, !one, !one)
  return %q#0, %q#2 : !rows, !one
}

// CHECK-LABEL: @takes_a_given_amax_and_skips_an_unused_copy
// CHECK: ordered.quantize %arg0 columns <e4m3, scale = current> by(%{{[0-9]+}}) outs
// CHECK: return %{{.*}}, %arg1
func.func @takes_a_given_amax_and_skips_an_unused_copy(%x: !x, %amax: !one) -> (!columns, !one) {
  %q:5 = train.quantize %x rows <e4m3, scale = current> columns <e4m3, scale = current> amax %amax
      : (!x, !one) -> (!rows, !one, !columns, !one, !one)
  return %q#2, %q#4 : !columns, !one
}

// CHECK-LABEL: @groups_measure_their_rows
// CHECK: linalg.reduce { arith.maxsi } ins(%{{.*}} : tensor<16x32xi32>)
// CHECK: ordered.quantize %{{.*}} groups %arg1 measures outs(%{{.*}}) : (tensor<16x1xf32>,
// CHECK: ordered.quantize %arg0 groups %arg1 rows
func.func @groups_measure_their_rows(%x: !x, %sizes: tensor<3xi64>) -> !rows {
  %q:3 = train.quantize %x groups %sizes rows <e4m3, scale = current>
      : (!x, tensor<3xi64>) -> (!rows, tensor<3xf32>, tensor<3xf32>)
  return %q#0 : !rows
}

// CHECK-LABEL: @measures_both_in_one_pass
// CHECK: ordered.quantize %arg0 measures measures_transformed outs
// CHECK: ordered.quantize %arg0 rows <e4m3, scale = current> columns <e4m3, scale = current, hadamard> by
func.func @measures_both_in_one_pass(%x: !x) -> (!rows, !columns) {
  %q:5 = train.quantize %x rows <e4m3, scale = current> columns <e4m3, scale = current, hadamard>
      : (!x) -> (!rows, !one, !columns, !one, !one)
  return %q#0, %q#2 : !rows, !columns
}

// The rows still draw from stream 5, which a column copy does at 4.
// CHECK-LABEL: @transposed_input_swaps_the_copies
// CHECK-NOT: linalg.generic
// CHECK: %[[Q:.*]]:2 = ordered.quantize %arg0 rows <e4m3, scale = delayed> columns <e4m3, scale = delayed, stochastic> {{.*}} {stream = 4 : i32}
// CHECK: return %[[Q]]#1, %[[Q]]#0
func.func @transposed_input_swaps_the_copies(%w: tensor<32x16xbf16>, %s: !one, %amax: !one, %seed: tensor<i64>) -> (!rows, !columns) {
  %x = train.transpose %w [1, 0] : tensor<32x16xbf16> to !x
  %q:5 = train.quantize %x rows <e4m3, scale = delayed, stochastic> columns <e4m3, scale = delayed>
      scale %s amax %amax seed %seed {stream = 5 : i32} : (!x, !one, !one, tensor<i64>) -> (!rows, !one, !columns, !one, !one)
  return %q#0, %q#2 : !rows, !columns
}
