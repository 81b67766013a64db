// Recipes, quantized copies and grouped linear in their custom forms, which the
// generic form and bytecode both keep.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %t | diff %t -
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -
// RUN: halfulp-opt %s --emit-bytecode | halfulp-opt | diff %t -

!X = tensor<?x40xf32>
!W = tensor<6x40xf32>
!Y = tensor<?x6xf32>
!Ws = tensor<3x6x40xf32>
!Bs = tensor<3x6xf32>
!Sizes = tensor<3xi64>

// CHECK-LABEL: @grouped
func.func @grouped(%x: !X, %w: !Ws, %b: !Bs, %sizes: !Sizes, %dy: !Y) -> (!Y, !X, !Ws, !Bs) {
  // CHECK: train.grouped_linear %arg0, %arg1 groups %arg3, %arg2 :
  %y = train.grouped_linear %x, %w groups %sizes, %b : (!X, !Ws, !Sizes, !Bs) -> !Y
  // CHECK: train.grouped_linear_backward %arg4, %arg0, %arg1 groups %arg3, %arg2 :
  %d:3 = train.grouped_linear_backward %dy, %x, %w groups %sizes, %b
      : (!Y, !X, !Ws, !Sizes, !Bs) -> (!X, !Ws, !Bs)
  return %y, %d#0, %d#1, %d#2 : !Y, !X, !Ws, !Bs
}

// CHECK-LABEL: @recipes
func.func @recipes(%x: !X, %w: !W) {
  // CHECK: recipe <delayed> state "first" :
  %0 = train.linear %x, %w recipe <delayed> state "first" : (!X, !W) -> !Y
  // CHECK: recipe <mxfp8, backward_override = dequantized> save_original_input :
  %1 = train.linear %x, %w recipe <mxfp8, backward_override = dequantized> save_original_input
      : (!X, !W) -> !Y
  // Only what differs from the built-in recipe is printed.
  // CHECK: recipe <mxfp8, forward = (<e2m1, scale = e8m0, block = 1x32, stochastic>, <e4m3, scale = e8m0, block = 32x32>)> :
  %2 = train.linear %x, %w recipe <mxfp8,
      input_gradient = (<e4m3, scale = e8m0, block = 1x32>, <e4m3, scale = e8m0, block = 1x32>),
      forward = (<e2m1, scale = e8m0, stochastic, block = 1x32>, <e4m3, scale = e8m0, block = 32x32>)>
      : (!X, !W) -> !Y
  // CHECK: train.autocast to bf16 recipe <block> {
  train.autocast to bf16 recipe <block> {}
  return
}

!Data = tensor<?x48xf8E4M3FN>
!Weight = tensor<6x48xf8E4M3FN>
!Scale = tensor<f32>

// CHECK-LABEL: @copies
func.func @copies(%x: !X, %w: !W, %scale: !Scale) -> (!Y, !X) {
  // CHECK: train.quantize %arg0 rows <e4m3, scale = current> :
  %rows:3 = train.quantize %x rows <e4m3, scale = current> : (!X) -> (!Data, !Scale, !Scale)
  // CHECK: train.quantize %arg1 rows <e4m3, scale = current> amax %arg2 :
  %weight:3 = train.quantize %w rows <e4m3, scale = current> amax %scale
      : (!W, !Scale) -> (!Weight, !Scale, !Scale)
  // CHECK: train.quantized_matmul forward(%0#0, %0#1), (%1#0, %1#1) recipe <current> :
  %y = train.quantized_matmul forward(%rows#0, %rows#1), (%weight#0, %weight#1) recipe <current>
      : (!Data, !Scale, !Weight, !Scale) -> !Y
  // CHECK: train.dequantize(%0#0, %0#1) <e4m3, scale = current> :
  %back = train.dequantize(%rows#0, %rows#1) <e4m3, scale = current> : (!Data, !Scale) -> !X
  return %y, %back : !Y, !X
}

// Three groups of 20 rows in all pad to at most 64 terms, which are 32 bytes.
// CHECK-LABEL: @grouped_columns
func.func @grouped_columns(%x: tensor<20x5xbf16>, %sizes: !Sizes, %seed: tensor<i64>) -> tensor<5x32xi8> {
  // CHECK: groups %arg1 columns <e2m1, scale = e4m3, block = 1x16, stochastic, hadamard> seed %arg2 {stream = 4 : i32}
  %0:4 = train.quantize %x groups %sizes
      columns <e2m1, scale = e4m3, block = 1x16, stochastic, hadamard> seed %seed {stream = 4 : i32}
      : (tensor<20x5xbf16>, !Sizes, tensor<i64>)
      -> (tensor<5x32xi8>, tensor<5x4xf8E4M3FN>, tensor<3xf32>, tensor<3xf32>)
  return %0#0 : tensor<5x32xi8>
}
