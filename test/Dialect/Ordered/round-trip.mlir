// RUN: halfulp-opt %s | halfulp-opt | FileCheck %s
// RUN: halfulp-opt --mlir-print-op-generic %s | halfulp-opt | FileCheck %s

// CHECK-LABEL: @reductions
func.func @reductions(%x: tensor<4x?xf32>, %rows: tensor<4xf32>, %indices: tensor<4xi64>, %table: tensor<9x?xf32>) {
  // CHECK: ordered.reduce max along 1 ins(%arg0 : tensor<4x?xf32>) outs(%arg1 : tensor<4xf32>)
  %0 = ordered.reduce max along 1 ins(%x : tensor<4x?xf32>) outs(%rows : tensor<4xf32>)
  // CHECK: ordered.scan add along 0 reverse ins(%arg2 : tensor<4xi64>) outs(%arg2 : tensor<4xi64>)
  %1 = ordered.scan add along 0 reverse ins(%indices : tensor<4xi64>) outs(%indices : tensor<4xi64>)
  // CHECK: ordered.scatter add ins(%arg2, %arg0 : tensor<4xi64>, tensor<4x?xf32>) outs(%arg3 : tensor<9x?xf32>)
  %2 = ordered.scatter add ins(%indices, %x : tensor<4xi64>, tensor<4x?xf32>) outs(%table : tensor<9x?xf32>)
  return
}

// CHECK-LABEL: @contract
func.func @contract(%a: tensor<2x4x?xbf16>, %b: tensor<2x?x5xf32>, %c: tensor<2x4x5xf32>) {
  // CHECK: ordered.contract segment 256 ins(%arg0, %arg1 : tensor<2x4x?xbf16>, tensor<2x?x5xf32>) outs(%arg2 : tensor<2x4x5xf32>)
  %0 = ordered.contract segment 256 ins(%a, %b : tensor<2x4x?xbf16>, tensor<2x?x5xf32>) outs(%c : tensor<2x4x5xf32>)
  return
}

// CHECK-LABEL: @dot
func.func @dot(%a: tensor<?x5xbf16>, %c: tensor<5xf32>) {
  // CHECK: ordered.dot segment 256 ins(%arg0, %arg0 : tensor<?x5xbf16>, tensor<?x5xbf16>) outs(%arg1 : tensor<5xf32>)
  %0 = ordered.dot segment 256 ins(%a, %a : tensor<?x5xbf16>, tensor<?x5xbf16>) outs(%c : tensor<5xf32>)
  return
}

!heads = tensor<2x3x?x8xbf16>
!wide = tensor<2x3x?x8xf32>
!rows = tensor<2x3x?xf32>
!scores = tensor<2x3x?x?xf32>

// CHECK-LABEL: @attention
func.func @attention(%x: !heads, %bias: !scores, %seed: tensor<i64>, %y: !wide, %rows: !rows) {
  // CHECK: ordered.attention %arg0, %arg0, %arg0 bias %arg1 seed %arg2 causal outs(%arg3, %arg4) {dropout = 2.500000e-01 : f64, scale = 5.000000e-01 : f64}
  %0:2 = ordered.attention %x, %x, %x bias %bias seed %seed causal outs(%y, %rows) {scale = 0.5, dropout = 0.25}
      : (!heads, !heads, !heads, !scores, tensor<i64>, !wide, !rows) -> (!wide, !rows)
  // CHECK: ordered.attention_backward %arg0, %arg0, %arg0, %arg0, %arg4, %arg4 seed %arg2 outs(%arg3, %arg3, %arg3)
  %1:3 = ordered.attention_backward %x, %x, %x, %x, %rows, %rows seed %seed outs(%y, %y, %y) {scale = 0.5}
      : (!heads, !heads, !heads, !heads, !rows, !rows, tensor<i64>, !wide, !wide, !wide) -> (!wide, !wide, !wide)
  return
}

!Left = tensor<4x200xf8E4M3FN>
!Right = tensor<200x6xf8E5M2>
!Sizes = tensor<3xi64>

// CHECK-LABEL: @quantized_products
func.func @quantized_products(%a: !Left, %b: !Right, %sa: tensor<4x2xf32>, %sb: tensor<2x6xf32>, %sizes: !Sizes,
                              %each: tensor<3xf32>, %y: tensor<4x6xf32>, %ys: tensor<3x4x6xf32>) {
  // CHECK: ordered.contract segment 256 chained ins({{.*}}) scales(%arg2, %arg3 : {{.*}}) outs(
  %0 = ordered.contract segment 256 chained ins(%a, %b : !Left, !Right)
      scales(%sa, %sb : tensor<4x2xf32>, tensor<2x6xf32>) outs(%y : tensor<4x6xf32>)
  // CHECK: ordered.grouped_contract terms(%arg4 : tensor<3xi64>) segment 256 ins({{.*}}) scale(%arg5 : {{.*}} {multiple = 16 : i64}
  %1 = ordered.grouped_contract terms(%sizes : !Sizes) segment 256 ins(%a, %b : !Left, !Right)
      scale(%each : tensor<3xf32>) outs(%ys : tensor<3x4x6xf32>) {multiple = 16}
  return
}

// CHECK-LABEL: @quantize
func.func @quantize(%x: tensor<4x5xbf16>, %s: tensor<f32>, %q: tensor<4x16xf8E4M3FN>) {
  // CHECK: ordered.quantize %arg0 rows <e4m3, scale = delayed> by(%arg1) measures outs(%arg2, %arg1)
  %0:2 = ordered.quantize %x rows <e4m3, scale = delayed> by(%s) measures outs(%q, %s)
      : (tensor<4x5xbf16>, tensor<f32>, tensor<4x16xf8E4M3FN>, tensor<f32>) -> (tensor<4x16xf8E4M3FN>, tensor<f32>)
  return
}

// CHECK-LABEL: @sort
func.func @sort(%keys: tensor<4x?xi32>, %order: tensor<4x?xi64>) {
  // CHECK: ordered.sort ins(%arg0 : tensor<4x?xi32>) outs(%arg1 : tensor<4x?xi64>)
  %0 = ordered.sort ins(%keys : tensor<4x?xi32>) outs(%order : tensor<4x?xi64>)
  return
}
